import pytest

from redfirst.errors import ConfigError
from redfirst.policy.config import Config, Reviewer, parse_config


def test_a_file_as_people_save_it_gives_its_values_and_no_file_the_defaults():
    config = parse_config(b"\xef\xbb\xbftimeout = 5\r\n[[review.extra]]\r\nname = 'security'\r\n")
    assert (config.timeout, config.budget, config.review.extra) == (5, 1800, [Reviewer("security")])
    assert parse_config(None) == parse_config(b"") == Config()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a = 1".encode("utf-16"), " is not UTF-8 text. Save it as UTF-8"),
        (b"timeout =", " is not valid TOML: Invalid value (at end of document)"),
        (b"TimeOut = 1", ": unknown key `TimeOut`. Did you mean `timeout`?"),
        (b"colour = 1", ": unknown key `colour`."),
        (b"[commands]\ntets = ''", ": unknown key `commands.tets`. Did you mean `test`?"),
        (b"[[review.extra]]\nname = 'a'\nrule = ''", ": unknown key `review.extra[0].rule`. Did you mean `rules`?"),
        (b"[run]\nminutes = 0", ": `run.minutes`: expected `float` > 0.0"),
    ],
)
def test_a_bad_file_gets_its_cause(content, cause):
    with pytest.raises(ConfigError) as raised:
        parse_config(content)
    assert str(raised.value) == f".redfirst/config.toml{cause}"
