"""What tools keep outside a commit if they serve every language, or one that has no ecosystem here."""

from testguard.adapters.toolchain import Installation, MadeFrom, SettingsFile, Toolchain

_SCHEMAS = (".proto", ".ui", ".qrc", ".thrift", ".g4", ".graphql", ".lalrpop")

TOOLCHAIN = Toolchain(
    installations=(
        Installation("ASDF_DIR"),
        Installation("ASDF_DATA_DIR", (".asdf",)),
        Installation("MISE_DATA_DIR", (".local/share/mise",)),
        Installation("RBENV_ROOT", (".rbenv",)),
        Installation("DOTNET_ROOT"),
    ),
    rewritten=(r"(\.lock|CACHEDIR\.TAG|\.gitignore)$",),
    settings=(SettingsFile(".tool-versions"),),
    safe_lines=(r"\[[^\]=]*\]+\s*", r"\w[\w-]* [\w. -]+"),  # A heading, and a tool with its versions.
    passed_variables=(
        r"(RBENV|ASDF_\w+|MISE_\w+)_VERSION|LD_LIBRARY_PATH|SDKROOT|DEVELOPER_DIR|PKG_CONFIG_PATH",
        "SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE|NIX_SSL_CERT_FILE|GIT_SSL_CAINFO",
    ),
    personal_variables=(
        "CODEX_HOME|CLAUDE_CONFIG_DIR|GEMINI_CLI_HOME|OPENCODE_CONFIG(_DIR)?|HF_HOME",
        r"GH_CONFIG_DIR|GLAB_CONFIG_DIR|GIT_CONFIG(_\w+)?|GNUPGHOME|NETRC|ZDOTDIR|BASH_ENV|PGPASSFILE|PGSERVICEFILE",
        "DOCKER_CONFIG|KUBECONFIG|AWS_(CONFIG_FILE|PROFILE)|AZURE_CONFIG_DIR|CLOUDSDK_CONFIG|TF_CLI_CONFIG_FILE",
    ),
    program_folders=("shims",),
    package_folders=("vendor",),
    cache_markers=("CACHEDIR.TAG",),
    left_behind=(".idea/", ".vscode/"),
    resolved=(r"[.-]lock(\.\w+|b|file)?$",),
    extension_modules=(".so", ".dylib", ".wasm"),
    native_sources=(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".f", ".f90", ".cu", ".zig"),
    made_from=(MadeFrom((".py", ".pyi", ".ts", ".rs", ".java"), _SCHEMAS), MadeFrom((".mo",), (".po",))),
    generated_paths=("generated", "(^|[/._])gen[/._]"),
    build_scripts=(r"(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml", r".+\.sh"),
    common_stems=("main",),
    # The words of a shell, and of the dynamic loader.
    not_found=(r"""([^\s'"`:]+): (?:cannot open shared object|No such file|not found)""",),
    not_allowed=(r"([\w.+/-]+): Permission denied",),
    exclusions=(r"\b(LCOV|GCOVR?|GRCOV)_EXCL_", r"#\s*:nocov:"),
)
