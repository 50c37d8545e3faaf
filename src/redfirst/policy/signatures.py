"""SSH signatures, made and verified by `ssh-keygen -Y`."""

import subprocess
from pathlib import Path

from redfirst.errors import RedfirstError
from redfirst.repo.git import Repo

SIGNERS = ".redfirst/allowed_signers"
NAMESPACE = "redfirst"  # so that a signature made for a commit or a file is no approval


def default_key(repo: Repo) -> Path:
    """The key that git signs commits with."""
    key = repo.text("config", "--type=path", "user.signingkey", check=False)
    if repo.text("config", "gpg.format", check=False) != "ssh" or not Path(key).is_file():
        raise RedfirstError("git's user.signingkey names no SSH key file. Pass --key ~/.ssh/YOUR_KEY")
    return Path(key)


def sign(message: bytes, key: Path) -> str:
    done = _keygen("sign", "-n", NAMESPACE, "-f", str(key), stdin=message)
    if done.returncode:
        raise RedfirstError(f"cannot sign with {key}: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout.decode()


def signer(message: bytes, signature: str, signers: str) -> str:
    """Who among `signers`, the text of an allowed-signers file, signed the message. "" if none did."""
    if not (signature and signers):
        return ""
    import tempfile  # slow to import, and a repeated check does without it

    with tempfile.TemporaryDirectory(prefix="redfirst-") as folder:
        listed, signed = Path(folder, "signers"), Path(folder, "signature")
        listed.write_text(signers.replace("\r\n", "\n"), "utf-8")
        signed.write_text(signature, "utf-8")
        files = ("-f", str(listed), "-s", str(signed))
        for name in _keygen("find-principals", *files).stdout.decode(errors="replace").splitlines():
            if not _keygen("verify", *files, "-n", NAMESPACE, "-I", name, stdin=message).returncode:
                return name
    return ""


def _keygen(*arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *arguments], input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise RedfirstError("signed approvals need `ssh-keygen`. Install the OpenSSH client") from error
