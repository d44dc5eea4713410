"""Prints what the package bagit-profile makes of each bag, in the words of fonds.

Usage: bagit_profile_peer.py PROFILE BAGS UNPACKED

That package reads only folders, so UNPACKED holds each of BAGS under its name without the extension.
"""

import json
import logging
import sys
from pathlib import Path

import bagit  # type: ignore
import bagit_profile  # type: ignore


def conforms(rules: str, package: Path, folder: Path) -> bool:
    identifier = json.loads(rules)["BagIt-Profile-Info"]["BagIt-Profile-Identifier"]
    # Given the profile's text, it fetches nothing.
    profile = bagit_profile.Profile(identifier, profile=rules)
    try:
        profile.validate_serialization(str(package))
    except bagit_profile.ProfileValidationError:
        return False
    return bool(profile.validate(bagit.Bag(str(folder))))


def main() -> None:
    logging.disable()
    profile, bags, unpacked = map(Path, sys.argv[1:])
    rules = profile.read_text(encoding="utf-8")
    for package in sorted(bags.iterdir()):
        print(package, "intact" if conforms(rules, package, unpacked / package.stem) else "invalid")


if __name__ == "__main__":
    main()
