"""Moves what is stored about a repository when it turns up under another name or installation."""

from .database import Database

# `issue` is owner/name#number, and `$` is the character after `#`.
_OF_OLD_NAME = "issue > :old || '#' AND issue < :old || '$'"
_RENAMED = "issue = :name || substr(issue, length(:old) + 1)"
_MOVES = (
    f"UPDATE jobs SET {_RENAMED}, repository = :name, installation = :installation, request = json_set(request, "
    f"'$.issue.repository', :name, '$.issue.installation', :installation) WHERE {_OF_OLD_NAME}",
    f"UPDATE OR REPLACE watched SET {_RENAMED}, "
    f"ref = json_set(ref, '$.repository', :name, '$.installation', :installation) WHERE {_OF_OLD_NAME}",
    f"UPDATE OR REPLACE commented_issues SET {_RENAMED} WHERE {_OF_OLD_NAME}",
    f"UPDATE OR REPLACE threads SET {_RENAMED}, repository = :name WHERE {_OF_OLD_NAME}",
    "UPDATE OR REPLACE turns SET repository = :name WHERE repository = :old",
    "INSERT OR REPLACE INTO repositories VALUES (:id, :name, :installation)",
)


def follow(database: Database, repository_id: int, name: str, installation: int) -> None:
    """Inside a transaction. Every delivery has the id, so the App need not subscribe to renames."""
    known = database.run("SELECT name, installation FROM repositories WHERE id = ?", (repository_id,))
    if known and tuple(known[0]) == (name, installation):
        return
    values = {"id": repository_id, "old": known[0]["name"] if known else name, "name": name}
    for move in _MOVES:
        database.run(move, values | {"installation": installation})


def forget_unused(database: Database) -> None:
    of_it = "issue > name || '#' AND issue < name || '$'"
    unused = (
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE {of_it})"
        for table in ("jobs", "watched", "commented_issues", "threads")
    )
    database.run(f"DELETE FROM repositories WHERE {' AND '.join(unused)}")
