"""Every sentence that a member reads, and its translations.

A sentence is a `Phrase` with named slots. The core passes phrases around, and a `Voice` puts them
into one language last of all. A comment that starts with "Translators:" goes into the .po files.
"""
