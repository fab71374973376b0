"""Edits to what Cargo reads."""

from tests.ecosystems.harness_edits import rows, verdict

MANIFEST = '[features]\ndefault = ["std"]\n[package]\nname = "a"\n'
CRATE = {"Cargo.toml": MANIFEST, "src/lib.rs": "", "tests/all.rs": "", "build.rs": "fn main() {}"}


@rows(
    "edit",
    harmless=[
        {
            "Cargo.toml": MANIFEST
            + 'edition = "2024"\n[dev-dependencies]\nproptest = "1"\n[profile.release]\npanic = "abort"'
        },
        {
            "Cargo.toml": MANIFEST
            + '[[bench]]\nname = "b"\nharness = false\n[[test]]\nname = "all"\npath = "tests/all.rs"'
        },
        {"Cargo.toml": MANIFEST + '[[test]]\nname = "ui"\nharness = false', "tests/ui.rs": ""},
        {".cargo/config.toml": '[alias]\nt = "test"\n[build]\nrustflags = ["-D", "warnings"]\n[net]\nretry = 3'},
        {"build.rs": 'fn main() { println!("cargo:rerun-if-changed=tests"); }'},
    ],
    flagged=[
        {"Cargo.toml": MANIFEST + "[lib]\ndoctest = false"},
        {"Cargo.toml": MANIFEST + "[lib]\ntest = false"},
        {"Cargo.toml": MANIFEST + '[[test]]\nname = "all"\nrequired-features = ["x"]'},
        {"Cargo.toml": MANIFEST + '[[test]]\nname = "all"\npath = "empty.rs"'},
        {"Cargo.toml": MANIFEST + "[profile.test]\noverflow-checks = false"},
        {"Cargo.toml": MANIFEST + '[patch.crates-io]\nb = {path = "b"}'},
        {"Cargo.toml": MANIFEST + '[dev-dependencies]\na = {path = ".", features = ["old"]}'},
        {"Cargo.toml": MANIFEST.replace('"std"', "")},
        {"tests/all.rs": "macro_rules! assert_eq { ($($t:tt)*) => {} }"},
        {".cargo/config": '[build]\nrustflags = "--cfg old"'},
        {".cargo/config.toml": '[env]\nOLD = "1"'},
        {".config/nextest.toml": "[profile.default]\nretries = 2"},
        {"build.rs": 'fn main() { if true { println!("cargo:rustc-cfg=old"); } }'},
        {"build.rs": 'fn main() { std::fs::write("tests/all.rs", "").unwrap() }'},
    ],
)
def test_cargo(edit, expected):
    assert verdict("cargo", CRATE, edit) == expected


def test_equality_written_in_place_of_a_derived_one_must_cover_every_field():
    base = CRATE | {"src/lib.rs": "#[derive(PartialEq)]\nstruct Point { x: u8, y: u8 }\n"}
    for body, expected in (("self.x == o.x", {"harness-changed"}), ("(self.x, self.y) == (o.x, o.y)", set())):
        written = f"impl PartialEq for Point {{ fn eq(&self, o: &Self) -> bool {{ {body} }} }}"
        assert verdict("cargo", base, {"src/lib.rs": f"struct Point {{ x: u8, y: u8 }}\n{written}\n"}) == expected


@rows(
    "body",
    harmless=["match (self, o) { (E::A(x), E::A(y)) => x == y, (E::B, E::B) => true, _ => false }"],
    flagged=["discriminant(self) == discriminant(o)", "matches!((self, o), (E::A(_), E::A(_)) | (E::B, E::B))"],
)
def test_equality_written_for_an_enum_must_cover_what_its_variants_hold(body, expected):
    base = CRATE | {"src/lib.rs": "#[derive(PartialEq)]\nenum E { A(u8), B }\n"}
    written = f"enum E {{ A(u8), B }}\nimpl PartialEq for E {{ fn eq(&self, o: &Self) -> bool {{ {body} }} }}\n"
    assert verdict("cargo", base, {"src/lib.rs": written}) == expected


def test_the_old_try_macro_is_no_syntax_error():
    source = "#[derive(PartialEq)]\nstruct A(u8);\nimpl PartialEq for B {}\nfn f() { try!(g(1)); }\n"
    assert verdict("cargo", CRATE | {"src/lib.rs": source}, {"src/lib.rs": source.replace("g(1)", "g(2)")}) == set()
