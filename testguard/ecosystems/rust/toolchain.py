"""What rustup and Cargo keep outside a commit."""

from testguard.adapters.kept import downloads, matching
from testguard.adapters.toolchain import (
    ALL_LEVELS,
    ANY_VALUE,
    NAME,
    Installation,
    PackageCache,
    SettingsFile,
    Toolchain,
)

_REGISTRY = "^[^/]+-[0-9a-f]{16}"
_PROFILE = "(^|/)target/([^/]+/)?(debug|release)"
_INSTALLED_PROGRAM = r'"[\w-]+ \S+ \([^"]+\)" = \["[\w.-]+"\]'

TOOLCHAIN = Toolchain(
    installations=(Installation("RUSTUP_HOME", (".rustup",)),),
    caches=(
        PackageCache(
            "CARGO_HOME",
            (".cargo",),
            {"bin": 1},
            logins=("credentials.toml", "credentials"),
            keeps_its_path=True,  # Cargo rebuilds every dependency whose source has moved.
        ),
        PackageCache("CARGO_HOME", (".cargo",), {"registry/cache": 2, "registry/src": 2}, ("Cargo.toml",)),
        PackageCache("CARGO_HOME", (".cargo",), {"git/db": ALL_LEVELS, "git/checkouts": 2}, ("Cargo.toml",)),
        # An offline build finds only those crates that `cargo fetch` could note in the index.
        PackageCache("CARGO_HOME", (".cargo",), {"registry/index": ALL_LEVELS}, ("Cargo.toml",)),
    ),
    kept=(downloads(".cargo/registry", matching(r"^(index/[^/]+/(\.cache/|config\.json$)|cache/)"), r"\.crate$"),),
    rewritten=(rf"{_REGISTRY}/(\.cache/|config\.json$)",),
    sealed=(rf"{_REGISTRY}/\.git$",),
    settings=(
        # Cargo needs it offline too: it files cached packages under the address that they came from.
        SettingsFile(".cargo/config.toml", "CARGO_HOME"),
        # Without it, `cargo install` refuses a program that the caller has already.
        SettingsFile(".cargo/.crates.toml", "CARGO_HOME"),
    ),
    safe_lines=(
        f"(registry|index|default|replace-with|protocol|cainfo|proxy|timeout|git-fetch-with-cli){ANY_VALUE}",
        _INSTALLED_PROGRAM,
    ),
    passed_variables=(
        r"RUSTUP_(TOOLCHAIN|AUTO_INSTALL|DIST_SERVER)|CARGO_(HTTP_CAINFO|REGISTRIES_\w+_(INDEX|PROTOCOL))",
    ),
    install_folders=(".cargo/bin",),
    version_commands=("cargo --version",),
    offline=(("RUSTUP_AUTO_INSTALL", "0"),),
    cache_markers=(".rustc_info.json",),
    never_read=(
        # The workspace's crates have other names in a copy: see the runner's `tooling`.
        rf"{_PROFILE}/(incremental|(deps|examples)/\w+-[0-9a-f]{{16}})$",
        rf"{_PROFILE}/build/[^/]+/build-script-[^/]+$",  # A second name, which Cargo makes anew in every run.
    ),
    replaced_whole=(rf"{_PROFILE}/deps/[^/]+\.(rlib|rmeta)$",),
    native_sources=(".rs",),
    build_scripts=(r".*(build|gen).*\.rs",),
    common_stems=("mod", "lib"),
    not_found=(f"(?:couldn't read|file not found for module) {NAME}",),
    unknown_name=(r"(cannot find \w+|unresolved import) \S+",),
    exclusions=(r"#\[(cfg_attr\(.*)?(coverage\(off\)|no_coverage)", r"cfg\(not\(tarpaulin_include\)\)"),
)
