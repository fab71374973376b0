paths:
  .github/workflows/*.yml:
    ignore:
      # actionlint 1.7.12 is older than `uses: $/PATH`, which names this repository at the running commit.
      - 'specifying action "\$/[^"]+" in invalid format'
      - 'reusable workflow call "\$/[^"]+" at "uses" is not following the format'
