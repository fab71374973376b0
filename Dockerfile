# Any Debian-based image with Python 3.11 or newer will do, such as one that has a project's toolchains.
ARG BASE_IMAGE=python:3.13-slim-bookworm
FROM ${BASE_IMAGE}

# For builds without the public index.
ARG PIP_INDEX_URL
ARG PIP_NO_INDEX
ARG PIP_FIND_LINKS

COPY . /tmp/testguard
RUN /tmp/testguard/.ci/apt-install git ca-certificates \
    && /tmp/testguard/.ci/install-from-checkout /opt/testguard \
    && /opt/testguard/bin/python -m compileall -q -j 0 /opt/testguard/lib \
    && ln -s /opt/testguard/bin/testguard /usr/local/bin/ \
    && git config --system safe.directory '*' \
    && rm -rf /tmp/testguard /var/lib/apt/lists/*

# It stays root: the workspace belongs to the runner, and the tests get a uid of their own.
ENTRYPOINT ["testguard"]
CMD ["--help"]
