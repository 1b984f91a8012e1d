"""What an account can change, judged by owners and modes. Access control lists are not read."""

import os
import pwd
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Account:
    uid: int
    groups: frozenset[int]

    @classmethod
    def owning(cls, folder: Path) -> "Account":
        owner = folder.stat()
        groups = {owner.st_gid}
        with suppress(KeyError):
            user = pwd.getpwuid(owner.st_uid)
            groups.update(os.getgrouplist(user.pw_name, user.pw_gid))
        return cls(owner.st_uid, frozenset(groups))

    def can_change(self, path: Path) -> bool:
        """Whether it can write or replace the file, a folder above it, or what its links lead to."""
        return self.uid == 0 or self._can_change(path.absolute()) or self._can_change(path.resolve())

    def _can_change(self, path: Path) -> bool:
        above = None
        for step in (*reversed(path.parents), path):
            try:
                found = step.stat()
            except FileNotFoundError:
                return above is not None and self._may(above, stat.S_IWOTH)
            if above and self._may(above, stat.S_IWOTH) and not above.st_mode & stat.S_ISVTX:
                return True
            if found.st_uid == self.uid:  # an owner can always give themselves the right
                return True
            if step != path and not self._may(found, stat.S_IXOTH):
                return False
            above = found
        return above is not None and self._may(above, stat.S_IWOTH)

    def _may(self, found: os.stat_result, right_of_others: int) -> bool:
        right = right_of_others << 3 if found.st_gid in self.groups else right_of_others
        return bool(found.st_mode & right)
