import pytest

from testguard.compare.skips import skips_by_machine
from tests.support import MemoryTree


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("t.py", "@pytest.mark.skip(reason='slow')", True),
        ("t.py", "@pytest.mark.xfail", True),
        ("t.py", "@pytest.mark.xfail(reason='known')", True),
        ("t.py", "@pytest.mark.xfail(sys.platform == 'win32', reason='paths')", True),
        ("t.py", "@pytest.mark.xfail(shop.IS_SLOW, reason='slow')", False),
        ("t.py", "@pytest.mark.xfail(reason='slow', condition=shop.IS_SLOW)", False),
        ("t.py", "@pytest.mark.skipif(not shutil.which('dot'), reason='')", True),
        ("t.py", "@pytest.mark.skipif(sys.maxsize < 9 or shop.IS_SLOW, reason='')", False),
        ("t.py", "pytest.importorskip('numpy')", True),
        ("t.py", "pytest.importorskip('shop')", False),
        ("t.ts", "it.skip('a', run)", True),
        ("t.ts", "it.skipIf(process.platform === 'win32')('a', run)", True),
        ("t.ts", "it.skipIf(!shop.isNative)('a', run)", False),
        ("t.rs", '#[ignore = "slow"]\n/// ```rust,ignore', True),
        ("t.rs", "#[cfg_attr(not(windows), ignore)]", True),
        ("t.rs", "#[ignore]\n#[cfg_attr(not(has_server), ignore)]", False),
        ("T.java", '@Disabled("slow") @EnabledOnOs(WINDOWS) void skipsBlanks() {}', True),
        ("T.java", "@Ignore void a() { assumeTrue(Shop.isUp()); }", False),
        ("T.java", '@Disabled void a() {} @EnabledIf("isUp") void b() {}', False),
        ("t.rb", "skip('a')", False),
    ],
)
def test_a_skip_is_up_to_the_machine_only_if_the_product_has_no_say(path, source, expected):
    assert skips_by_machine(MemoryTree({path: f"{source}\n"}), path, {"shop"}) is expected
