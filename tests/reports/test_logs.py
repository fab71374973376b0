"""The lines of a build tool's log."""

from io import BytesIO

from testguard.reports.logs import plain_lines


def test_colours_line_ends_and_stray_bytes_do_not_hide_a_line():
    log = BytesIO(b"\xef\xbb\xbftest a ... \x1b[32mok\x1b(B\x1b[m \r\n\x1b[2K\xff\n")
    assert list(plain_lines(log)) == ["test a ... ok", "\ufffd"]
