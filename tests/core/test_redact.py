import json
import random
import string
from pathlib import Path

import pytest

from citemem import Memory
from citemem.text.secrets import MASK, redact
from tests.talk import files_holding, proposing, texts, user

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zq81xLm4Vb7TnK2pWc9RdY5hJf3GsA6e"
KEY = "sk-" + RANDOM
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM * 2}\n{RANDOM}=="


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("my token is {}.", KEY),
        ("my token is {}", RANDOM),
        ("我的密钥是{}，别告诉别人", KEY),
        ("我的密码是{}，别告诉别人", "hunter22"),
        ('{{"out": "line\\n{}"}}', "ghp_" + RANDOM),
        ("use {} for it", "sk-ant-api03-" + RANDOM),
        ("id {}", "AKIA" + "ABCDEFGH12345678"),
        ("slack {}", "xoxb-" + "1234567890-" + RANDOM),
        ("jwt {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("{}\nafter", PEM + "\n-----END RSA PRIVATE KEY-----"),
        ("cut off: {}", PEM),
        ("postgresql://ada:{}@db.example/shop", "p@ss:word"),
        ("redis://:{}@localhost", "hunter"),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "YWRhOmh1bnRlcjI="),
        ("export DB_PASSWORD={}", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY={}", RANDOM + "/+abc"),
        ("SECRET_KEY = '{}'", RANDOM),
        ('{{"api_key": "{}"}}', "0123456789abcdef0123456789abcdef"),
        ("password: '{}'", "swordfish"),
        ('password = "{}"', "$uperS3cret!"),
        ("DB_PASSWORD={}", "correct_horse_battery"),
        ("AZURE_OPENAI_KEY={}", "3f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c"),
        ("Server=db;Pwd={};", "Xk29mQp77"),
        ("psql --password {} shop", "Xk29mQp77"),
        ("curl -s -u ada:{} https://x.example", "Xk29mQp77"),
        ("**Password:** {}", "Xk29mQp77"),
        ("<password>{}</password>", "Xk29mQp77"),
        ("(my password for the router is {})", "Xk29mQp77"),
        ("my password is {} ok", "Tr0ub4dor&3"),
        ("https://x.example/?access_token={}", RANDOM),
        ("DB_PASSWORD_PROD={}", "swordfish"),
        ("API_KEY_2={}", RANDOM),
        ("Here's my API key:\n\n{}\nThanks", RANDOM),
        ("- name: DB_PASSWORD\n  value: {}", "Xk29mQp77"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("sshpass -p {} ssh ada@host", "swordfish"),
        ("docker login -u ada -p {}", "swordfish"),
        ("CREATE ROLE ada WITH PASSWORD '{}';", "swordfish"),
        ("define('DB_PASSWORD', '{}');", "swordfish"),
        ("Cookie: theme=dark; session={}", RANDOM),
        ("the password was {}", "hunter22"),
        ("密码 {}", "hunter22"),
        ("Twilio: {}", "SK" + "3f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c"),
        ("bot {}", f"7312845906:AAH{RANDOM}"),
        ("use {}", f"lin_api_{RANDOM}AbCd1234"),
    ],
)
def test_a_secret_is_masked_and_the_rest_is_kept(template, secret):
    masked = redact(template.format(secret))
    assert masked == template.format(MASK)
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "request 123e4567-e89b-12d3-a456-426614174000",
        "sha256:" + "ab12" * 16,
        "cache_key = '0123456789abcdef0123456789abcdef'",
        "password = get_password(user)",
        "token = os.environ['GITHUB_TOKEN']",
        "api_key=settings.openai_api_key",
        "connect(password=password, token=self.token2)",
        "def login(password: str, token: AccessTokenV2 | None):",
        "PASSWORD=${DB_PASSWORD}",
        "postgresql://ada:${PASSWORD}@db/shop",
        "max_tokens=1024",
        "CACHE_KEY=9fceb02d0ae598e95dc970b74767f19372d61af8",
        "Use Bearer Authentication",
        "fn login(password: &String, render_pass: &RenderPass)",
        "if password==password2: User(password=password1)",
        'print("password:", user, "x")',
        "http://localhost:3000?email=ada@example.com",
        "my password is wrong",
        'label = {"password": "Enter your password"}',
        "pip install scikit-learn sk-learn-extras-for-everyone task-runner-0123456789abcdefghij",
        "http://localhost:8080/users/@ada and git@example.com:ada/shop.git",
        "the bearer of bad news, a bearer authentication scheme",
        "Unexpected token 'undefined' at line 3",
        '{"sessionId":"123e4567-e89b-12d3-a456-426614174000"}',
        "PWD=/Users/Bo/Projects/shop",
        "S3_KEY=exports/2026/report.csv",
        "SHOULD_PASS=False",
        'FIELDS = ["password", "token", "email"]',
        "the password is SHA-256 hashed",
    ],
)
def test_hashes_ids_and_code_are_left_alone(text):
    assert redact(text) == text


def samples(name):
    """Model-written, with invented secrets."""
    lines = (Path(__file__).parent / "masking" / name).read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


def test_nearly_all_secrets_of_many_kinds_are_masked_for_good():
    # They are kept back to front, so that no scanner takes the file for a leak.
    cases = [(each["text"][::-1], each["secret"][::-1]) for each in samples("secrets.jsonl")]
    missed = [text for text, secret in cases if secret in redact(text)]
    assert len(missed) <= len(cases) // 50, missed
    assert [text for text, _ in cases if redact(redact(text)) != redact(text)] == []


def test_texts_that_only_talk_of_secrets_are_left_alone():
    assert [text for text in samples("harmless.jsonl") if redact(text) != text] == []


@pytest.mark.parametrize(
    "alphabet",
    [
        "0123456789abcdef",
        string.ascii_letters,
        string.ascii_lowercase + string.digits,
        string.ascii_uppercase + "234567",
        string.ascii_letters + string.digits + "+/",
        string.ascii_letters + string.digits + "-_",
    ],
)
def test_a_random_key_is_masked_whatever_its_alphabet(alphabet):
    draw = random.Random(7)
    keys = ["".join(draw.choices(alphabet, k=length)) for length in (20, 32, 48) * 100]
    assert len([key for key in keys if key in redact(f"API_KEY={key}")]) <= 3


def test_a_secret_reaches_no_file_model_or_citation(folder):
    with Memory(folder) as memory:
        memory.log("s", [user(f"my token is {KEY}")])
        fact = memory.save(f"Token is {KEY}", tags=[KEY], session="s")
        memory.record(f"About {KEY}", f"Use {KEY}", [KEY])
        memory.distill(model := proposing())
        memory.search("token")
        assert texts(memory.expand(fact.id)) == [f"my token is {MASK}"]
        assert RANDOM not in model.requests[0]
        assert files_holding(folder, RANDOM) == []
