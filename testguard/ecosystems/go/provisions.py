"""What a bare machine has of Go."""

from testguard.adapters.provisions import Provisions

_TOOLS = {
    "gotestsum": "gotest.tools/gotestsum",
    "go-junit-report": "github.com/jstemmer/go-junit-report/v2",
    "ginkgo": "github.com/onsi/ginkgo/v2/ginkgo",
    "mockgen": "go.uber.org/mock/mockgen",
    "stringer": "golang.org/x/tools/cmd/stringer",
}

PROVISIONS = Provisions(
    programs=("go", "gofmt"),
    installers={name: [["go", "install", f"{package}@latest"]] for name, package in _TOOLS.items()},
    missing_program=(r'exec: "([\w.+-]+)": executable file not found',),
)
