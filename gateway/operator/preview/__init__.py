"""A call that waits for approval, decoded for a person.

- A preview is for reading. The verdict and the approval rest on the call itself, never on this.
- No value is left out in silence. Each is shown, or decoded and shown, or named as a file that is not.
- What has more than one reading is shown as it was written, or in all of its readings.
- The work is bounded. A call that is too large to show whole has no preview, and the page cannot approve it.
"""

from gateway.operator.preview.layout import preview_of
from gateway.operator.preview.model import Preview, Row, Section
from gateway.operator.preview.stored import Outline, outline_for, preview_for

__all__ = ["Outline", "Preview", "Row", "Section", "outline_for", "preview_for", "preview_of"]
