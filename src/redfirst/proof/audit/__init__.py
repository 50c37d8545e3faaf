"""The syntax half: what no run can show. It runs nothing from the repository."""

from redfirst.model import Finding
from redfirst.proof.audit.code import audit_code
from redfirst.proof.audit.harness import audit_harness
from redfirst.proof.audit.settings import audit_settings
from redfirst.proof.audit.surroundings import audit_surroundings
from redfirst.proof.audit.team import audit_team_rules
from redfirst.proof.code_change import CodeChange
from redfirst.proof.harness_change import HarnessChange
from redfirst.proof.split import Split


def audit_change(split: Split, code: CodeChange, harness: HarnessChange) -> list[Finding]:
    return [
        *code.notes,
        *harness.notes,
        *audit_harness(split, harness, code.moves),
        *audit_surroundings(split, harness),
        *audit_code(split, code),
        *audit_settings(split),
        *audit_team_rules(split),
    ]
