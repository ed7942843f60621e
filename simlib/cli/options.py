"""Options that several commands share."""

from argparse import ArgumentParser


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def add_config(parser: ArgumentParser) -> None:
    default = "default: $CODEX_HOME/config.toml"
    parser.add_argument("--config", metavar="FILE", help=f"Codex's config ({default})")
    parser.add_argument("--profile", metavar="NAME", help="layer NAME.config.toml over the config")


def add_prices(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--prices", metavar="FILE", help="a price table to lay over the bundled one"
    )


def add_html(parser: ArgumentParser) -> None:
    parser.add_argument("--html", metavar="FILE", help="also write one page that works offline")
