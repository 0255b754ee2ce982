"""The command line: python3 -m testcores --help."""

import argparse
import sys

from . import builder, dumps, launch, selfcheck, toolchain
from .process import LabError


def _add_build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a folder in testcores/programs")
    parser.add_argument("--go", help="a release such as 1.22 (default: the installed Go)")
    variants = ", ".join(builder.VARIANTS)
    parser.add_argument("--variant", default="default", help=f"{variants}, exp=NAME; join with +")
    parser.add_argument("--target", metavar="OS/ARCH", help="default: this machine")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m testcores")
    commands = parser.add_subparsers(dest="command", required=True)
    make = commands.add_parser(
        "make",
        help="print a folder holding core, prog, stdout.txt and stderr.txt",
        epilog="Words after -- are the program's arguments.",
    )
    _add_build_options(make)
    make.add_argument("--env", action="append", default=[], metavar="NAME=VALUE")
    make.add_argument(
        "--stop",
        choices=launch.STOPS,
        default="crash",
        help='wait for the crash, or signal or snapshot the program once it prints "ready"',
    )
    make.add_argument("--core-limit", type=int, metavar="BYTES")
    make.add_argument("--coredump-filter", type=lambda text: int(text, 16), metavar="HEX")
    make.add_argument("--run", type=int, default=0, help="another number gives another run")
    _add_build_options(commands.add_parser("build", help="print the path of a program's binary"))
    commands.add_parser("goroot", help="print a release's GOROOT").add_argument("go")
    check = commands.add_parser("check", help="crash a program here and check gocore on its core")
    check.add_argument("--gocore", default="gocore", metavar="COMMAND")
    check.add_argument("--ssh", metavar="HOST", help="run gocore on this Linux host")
    commands.add_parser("list", help="name the programs")
    return parser


def _answer(options: argparse.Namespace, args: list[str]) -> object:
    if options.command == "goroot":
        return toolchain.goroot(options.go)
    if options.command == "check":
        return selfcheck.check(options.gocore, options.ssh)
    if options.command == "list":
        return "\n".join(sorted(path.name for path in builder.PROGRAMS.iterdir()))
    if options.command == "build":
        return builder.build(options.name, options.go, options.variant, options.target)
    return dumps.make(
        options.name,
        options.go,
        options.variant,
        options.target,
        args=args,
        env=dict(setting.split("=", 1) for setting in options.env),
        stop=options.stop,
        core_limit=options.core_limit,
        coredump_filter=options.coredump_filter,
        run=options.run,
    ).dir


def main() -> None:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    try:
        print(_answer(_parser().parse_args(words[:end]), words[end + 1 :]))
    except LabError as error:
        sys.exit(f"testcores: {error}")


if __name__ == "__main__":
    main()
