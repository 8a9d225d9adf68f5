"""Identity: from a link as posted to its canonical URL and hash, without the network.

`dejalink clean` starts by importing this package, so whatever is slow to import and not always
needed is imported where it is used.
"""

from bot.links.cleaner import CleanedLink, Removal, Rules, identity
from bot.links.loading import RulesError, load_rules
from bot.links.parse import LinkError

__all__ = ["CleanedLink", "LinkError", "Removal", "Rules", "RulesError", "identity", "load_rules"]
