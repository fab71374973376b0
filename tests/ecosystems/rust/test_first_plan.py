from tests.ecosystems.first_plans import steps


def test_cargo_holds_a_lock_file_only_if_there_is_one():
    assert steps("cargo", {"Cargo.toml": ""}) == ["cargo fetch"]
    assert steps("cargo", {"Cargo.lock": "", "a/Cargo.toml": ""}, "a") == ["cargo fetch --locked"]
