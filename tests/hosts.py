from gsruntime import Character


class DictHost:
    """The least that a host can be."""

    def __init__(self, sheets):
        self.sheets = sheets

    def find(self, *, name=None, id=None):
        found = (
            known for known in self.sheets if known == id or known.lower() == (name or "").lower()
        )
        return next((Character(known, known) for known in found if known != "@world"), None)

    def near(self, character):
        return [Character(name, name) for name in self.sheets if name != "@world"]

    def keys(self, character):
        return self.sheets.get(character.id, {})

    def commit(self, changes):
        for character, keys in changes.items():
            self.sheets.setdefault(character.id, {}).update(keys)
