"""Which Rust a project needs."""

from collections.abc import Iterator, Sequence

from testguard.adapters.first_plan import Folder
from testguard.adapters.versions import NUMBER, Image, Input, Limit, Use, Versions, at_least, nearest_tag
from testguard.ecosystems.rust.first_plan import OLDEST_FOR_NEXTEST
from testguard.ecosystems.rust.manifests import MANIFEST, all_manifests, workspace_root
from testguard.model.paths import join
from testguard.model.regex import Regex
from testguard.source.config_files import listed, read_toml, table

_FIRST_TAGS = ("1.67.0",)
_COMPONENT = Regex(r"[a-z][a-z0-9_-]*")
_CHANNEL = Regex(rf"((?:beta|nightly)(?:-[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})?|{NUMBER})(?:-[a-z]\w*-[\w-]+)?")


class RustVersions(Versions):
    title = "Rust"
    input = "rust-version"
    default = "1.98"
    releases = tuple(f"1.{minor}" for minor in range(67, 99))
    tools = ("rust",)
    files = ("rust-toolchain", "rust-toolchain.toml")
    manifests = (MANIFEST,)
    programs = ("cargo", "rustc", "maturin")
    steps = (
        r"(?:toolchain|setup-rust)\S* .*?\btoolchain=(\S+)|rust-toolchain@(\S+)"
        r"|\brustup (?:default|update|override set|(?:toolchain )?install) (?:-\S+ )*(\S+)"
    )
    images = r"rust:([0-9.]+|[a-z]+)"
    floating = r"latest|stable(-[\w-]+)?|1"

    def read(self, text: str) -> str | None:
        """A channel may end in the name of a platform."""
        found = _CHANNEL.fullmatch(text)
        return found and (found[1] if found[1][0].isalpha() else super().read(found[1]))

    def in_file(self, folder: Folder, name: str) -> list[str]:
        channel = table(folder.settings(name, read_toml), "toolchain").get("channel")
        return [str(channel)] if channel else super().in_file(folder, name)

    def limits(self, use: Use) -> Iterator[Limit]:
        """`rust-version` is the oldest compiler for the crate's users. Its tests often need a newer one."""
        if use.runner == "nextest":
            yield at_least(OLDEST_FOR_NEXTEST, "nextest's own build")
        tree = use.folder.tree
        root = workspace_root(tree, use.folder.path)
        for folder, manifest in all_manifests(tree).items():
            for section in (table(manifest, "package"), table(manifest, "workspace", "package")):
                version = super().read(str(section.get("rust-version")))
                if version and workspace_root(tree, folder) == root:
                    yield at_least(version, f"rust-version in {join(folder, MANIFEST)}")

    def image(self, version: str, uses: Sequence[Use]) -> Image:
        tag = nearest_tag(version, _FIRST_TAGS) if version[0].isdigit() else self.default
        # Even for the image's own version, a toolchain file can make rustup install, which fails in the sandbox.
        has_file = any(use.folder.nearest(*self.files) for use in uses)
        return Image(f"rust:{tag}-bookworm", version, is_completed=has_file or tag != version)

    def more_inputs(self, uses: Sequence[Use]) -> Iterator[Input]:
        """The machine's toolchain outranks the project's file, so it needs the components that the file lists."""
        for folder, name in ((up, name) for up in uses[0].folder.upwards() for name in self.files if up.has(name)):
            components = map(str, listed(table(folder.settings(name, read_toml), "toolchain").get("components")))
            if names := " ".join(filter(_COMPONENT.fullmatch, components)):
                yield Input("rust-components", names, folder.path_of(name))
            return


VERSIONS = RustVersions()
