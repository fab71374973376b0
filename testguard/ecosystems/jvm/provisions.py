"""What a bare machine has of Java."""

from testguard.adapters.provisions import Provisions

PROVISIONS = Provisions(
    programs=("java", "javac", "jar", "mvn", "gradle"), missing_program=(r'Cannot run program "([\w.+-]+)"',)
)
