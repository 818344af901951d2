"""Finding and redacting secrets and personal data, in time linear in the text."""

from afterwit.text.secrets.scan import Redacted, masked, redact

__all__ = ["Redacted", "masked", "redact"]
