"""Finding the claim that a person granted something, in English, Japanese, Chinese and Korean.

The audit of a summary and the watchdog both find it here. A claim is a diagnosis, and allows nothing.
"""

from gateway.diagnosis.consent.grants import claims_consent, decided_in, granted_in
from gateway.diagnosis.consent.wording import sentences

__all__ = ["claims_consent", "decided_in", "granted_in", "sentences"]
