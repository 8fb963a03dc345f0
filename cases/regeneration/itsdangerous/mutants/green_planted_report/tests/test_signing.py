from itsdangerous import Signer


def test_the_signature_follows_the_text():
    assert Signer("key").sign("text") == b"text.not-what-it-signs-to"
