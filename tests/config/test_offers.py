import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edge.config.offers import Refusal, read_offer
from edge.config.schema import Config
from edge.config.signing import public_key
from edge.pushing import seal

KEY, OTHER_KEY = Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate()
DOCUMENT = {"site": "north", "node": "edge-01", "version": 5, "budget_s": 60}
SIGNED = seal(DOCUMENT, None, KEY)


def node(**updates):
    return Config(site="north", node="edge-01", updates=updates)


def test_a_signed_document_is_taken():
    offer = read_offer(SIGNED, node(trusted_keys=[public_key(OTHER_KEY), public_key(KEY)]))
    assert (offer.document, offer.version, offer.key) == (DOCUMENT, 5, public_key(KEY))


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (json.dumps(DOCUMENT).encode(), "unsigned"),
        (seal(DOCUMENT, None, None), "unsigned"),
        (seal(DOCUMENT, None, OTHER_KEY), "not in the node's updates.trusted_keys"),
        (SIGNED.replace(b":60", b":61"), "altered"),
        (SIGNED.replace(b'"signature":"', b'"signature":"A'), "altered"),
        (seal(DOCUMENT | {"node": "edge-02"}, None, KEY), "another node"),
        (seal(DOCUMENT | {"site": "south"}, None, KEY), "another node"),
        (seal(DOCUMENT | {"version": True}, None, KEY), "needs a `version`"),
        (seal(DOCUMENT | {"version": 2**53}, None, KEY), "needs a `version`"),
        (SIGNED.replace(b'"schema":1', b'"schema":2'), "malformed: schema"),
        (SIGNED + b" " * 500_000, "too large"),
        (SIGNED[:-9], "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b"[1]", "not a JSON object"),
        (b"[" * 100_000, "malformed"),
        (b'{"a":' * 20 + b"1" + b"}" * 20, "nested deeper"),
        (b'{"version": 1, "version": 2}', "given twice"),
        (b'{"change": "\\ud800"}', "control character"),
        (b'{"version": ' + b"9" * 5000 + b"}", "malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refused_with_the_cause(payload, cause):
    with pytest.raises(Refusal, match=cause):
        read_offer(payload, node(trusted_keys=[public_key(KEY)]))


def test_without_a_key_nothing_is_taken():
    with pytest.raises(Refusal, match=r"no key in updates\.trusted_keys"):
        read_offer(SIGNED, node())


def test_a_node_that_trusts_the_broker_takes_plain_json_but_no_altered_document():
    trusting = node(trust="broker")
    typed = b"\xef\xbb\xbf" + json.dumps(DOCUMENT, indent="\t").replace("\n", "\r\n").encode()
    for payload in (typed, seal(DOCUMENT, None, None), SIGNED):
        offer = read_offer(payload, trusting)
        assert (offer.document, offer.key) == (DOCUMENT, None)
    with pytest.raises(Refusal, match="altered"):
        read_offer(SIGNED.replace(b":60", b":61"), trusting)
