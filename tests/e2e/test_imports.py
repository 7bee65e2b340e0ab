"""No two Rust files import each other, and the layers of the model import only downwards.

A file imports another when it names something that the other defines, in a `use` or in a path.
Re-exports are followed to the definition. A `mod x;` is not an import, nor is test code.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANIFESTS = (
    "cli/Cargo.toml",
    "ui/Cargo.toml",
    "functions/*/Cargo.toml",
    "shared/*/Cargo.toml",
    "tests/*/Cargo.toml",
)
MODEL = "shared/model/src"
# Lowest first. Each may import those before it.
MODEL_LAYERS = ("letters", "diagnosis", "causes", "ledger", "wording")
# Nothing that stores or sends a letter may depend on how it is shown.
WITHOUT_WORDING = ("shared/store", "shared/queue", "shared/sweep", "shared/redrive")

LEXEME = re.compile(
    r"""//[^\n]* | /\*.*?\*/
    | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes) | [bc]?"(?:\\.|[^"\\])*" | b?'(?:\\.[^']*|[^'\\])'
    | (?P<token>'\w+ | (?:r\#)?\w+ | :: | \S)""",
    re.VERBOSE | re.DOTALL,
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
DEFINING_WORDS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
TEST_ONLY = ["#", "[", "cfg", "(", "test", ")", "]"]

RustPath = tuple[str, ...]
Imports = dict[str, set[str]]


@dataclass(eq=False)
class Module:
    file: Path
    parent: "Module | None" = None
    children: dict[str, "Module"] = field(default_factory=dict)
    definitions: set[str] = field(default_factory=set)
    aliases: dict[str, list[RustPath]] = field(default_factory=dict)
    globs: list[RustPath] = field(default_factory=list)
    paths: list[RustPath] = field(default_factory=list)
    has_code: bool = False

    def root(self) -> "Module":
        return self.parent.root() if self.parent else self

    def walk(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


def tokens_of(file: Path) -> list[str]:
    """Without comments and literals, in which a path is only text."""
    return [match["token"] for match in LEXEME.finditer(file.read_text()) if match["token"]]


def after_group(tokens: list[str], at: int) -> int:
    """The position after the bracket that closes the one at `at`."""
    closer = CLOSERS[tokens[at]]
    at += 1
    while tokens[at] != closer:
        at = after_group(tokens, at) if tokens[at] in CLOSERS else at + 1
    return at + 1


def after_item(tokens: list[str], at: int) -> int:
    """The position after the item, field or statement that starts at `at`."""
    while at < len(tokens) and tokens[at] not in (";", "{", *CLOSERS.values()):
        at = after_group(tokens, at) if tokens[at] in CLOSERS else at + 1
    if tokens[at : at + 1] == ["{"]:
        at = after_group(tokens, at)
    return at + 1 if tokens[at : at + 1] == [";"] else at


def without_tests(tokens: list[str]) -> list[str]:
    kept, at = [], 0
    while at < len(tokens):
        if tokens[at : at + len(TEST_ONLY)] == TEST_ONLY:
            at = after_item(tokens, at)
        else:
            kept.append(tokens[at])
            at += 1
    return kept


def use_leaves(tokens: list[str], prefix: RustPath = ()) -> Iterator[tuple[RustPath, str]]:
    """Each path of a `use` tree, with the name that it is given."""
    path, name, at = prefix, None, 0
    while at <= len(tokens):
        token = tokens[at] if at < len(tokens) else ","
        if token == "{":
            end = after_group(tokens, at)
            yield from use_leaves(tokens[at + 1 : end - 1], path)
            path, at = prefix, end
            continue
        if token == ",":
            if name or path != prefix:
                yield path, name or path[-1]
            path, name = prefix, None
        elif token == "as":
            at += 1
            name = tokens[at]
        elif token == "self" and path:
            name = path[-1]
        elif token != "::":
            path = (*path, token)
        at += 1


def note_paths(module: Module, tokens: list[str]) -> None:
    at = 0
    while at < len(tokens):
        end = at + 1
        if tokens[at] == "use" and tokens[end] != "<":
            end = tokens.index(";", at)
            for path, name in use_leaves(tokens[at + 1 : end]):
                if name == "*":
                    module.globs.append(path[:-1])
                else:
                    module.aliases.setdefault(name, []).append(path)
                module.paths.append(path)
        elif tokens[at].isidentifier():
            while tokens[end : end + 1] == ["::"] and tokens[end + 1].isidentifier():
                end += 2
            if end > at + 1:
                module.paths.append(tuple(tokens[at:end:2]))
        at = end


def without_preamble(item: list[str]) -> list[str]:
    """An item without its attributes and its visibility."""
    while item[:1] == ["#"]:
        item = item[after_group(item, item.index("[")) :]
    if item[:2] == ["pub", "("]:
        return item[after_group(item, 1) :]
    return item[1:] if item[:1] == ["pub"] else item


def defined_name(item: list[str]) -> str | None:
    if item[0] == "macro_rules":
        return item[2]
    for word, following in pairwise(item):
        if word in DEFINING_WORDS and following not in {*DEFINING_WORDS, "async", "unsafe"}:
            return following
        if word not in {*DEFINING_WORDS, "async", "unsafe"}:
            break
    return None


def parse(module: Module, tokens: list[str], folder: Path) -> Module:
    """Fills in `module`, whose own modules are files in `folder`."""
    at = 0
    while at < len(tokens):
        end = max(after_item(tokens, at), at + 1)
        item, at = without_preamble(tokens[at:end]), end
        if item[:1] == ["mod"]:
            module.children[item[1]] = parse_child(module, item, folder)
        elif item:
            note_paths(module, item)
            module.has_code |= item[0] != "use"
            if name := defined_name(item):
                module.definitions.add(name)
    return module


def parse_child(parent: Module, item: list[str], folder: Path) -> Module:
    name = item[1]
    if item[2] == "{":
        return parse(Module(parent.file, parent), item[3:-1], folder / name)
    file = folder / f"{name}.rs"
    if not file.exists():
        file = folder / name / "mod.rs"
    return parse(Module(file, parent), without_tests(tokens_of(file)), folder / name)


def parse_crate(file: Path) -> Module:
    return parse(Module(file), without_tests(tokens_of(file)), file.parent)


class Workspace:
    def __init__(self, root: Path):
        self.root = root
        self.libraries: dict[str, Module] = {}
        self.crates: list[Module] = []
        for manifest in (found for pattern in MANIFESTS for found in root.glob(pattern)):
            name = re.search(r'^name = "(.+)"', manifest.read_text(), re.MULTILINE)[1]
            source = manifest.parent / "src"
            if (source / "lib.rs").exists():
                self.libraries[name.replace("-", "_")] = parse_crate(source / "lib.rs")
            programs = [*source.glob("main.rs"), *source.glob("bin/*.rs")]
            self.crates += map(parse_crate, programs)
        self.crates += self.libraries.values()
        self.unresolved: set[str] = set()
        self.imports = self.find_imports()

    def look_up(self, module: Module, name: str, asked: frozenset) -> list[Module | Path]:
        """What `name` means in `module`: modules, and the files that define items."""
        if (module, name) in asked:
            return []
        asked |= {(module, name)}
        found: list[Module | Path] = [module.file] if name in module.definitions else []
        if name in module.children:
            found.append(module.children[name])
        for path in module.aliases.get(name, []):
            found += self.resolve(module, path, asked)
        if found or name in module.aliases:
            return found
        sources = (source for glob in module.globs for source in self.resolve(module, glob, asked))
        modules = [source for source in sources if isinstance(source, Module)]
        return [meaning for source in modules for meaning in self.look_up(source, name, asked)]

    def resolve(self, module: Module, path: RustPath, asked=frozenset()) -> list[Module | Path]:
        """Nothing, for a path that leads out of the workspace."""
        starts = {**self.libraries, "crate": module.root(), "self": module, "super": module.parent}
        found = [starts[path[0]]] if path[0] in starts else self.look_up(module, path[0], asked)
        for name in path[1:]:
            modules = [meaning for meaning in found if isinstance(meaning, Module)]
            if name == "*" or not modules:
                break
            if name == "super":
                found = [inner.parent for inner in modules]
            else:
                found = [meaning for it in modules for meaning in self.look_up(it, name, asked)]
        return found

    def files_used_by(self, module: Module) -> Iterator[Path]:
        paths = module.paths
        if module.globs:
            # A glob brings in names that are then used without a path.
            paths = paths + [(token,) for token in set(without_tests(tokens_of(module.file)))]
        for path in paths:
            found = self.resolve(module, path)
            ours = path[0] in ("crate", "self", "super", *self.libraries)
            if ours and not found and not self.is_foreign(module, path):
                self.unresolved.add(f"{module.file.relative_to(self.root)}: {'::'.join(path)}")
            yield from (meaning for meaning in found if isinstance(meaning, Path))

    def is_foreign(self, module: Module, path: RustPath) -> bool:
        """Whether the path leads to a re-export of something from outside the workspace."""
        for length in range(1, len(path)):
            for owner in self.resolve(module, path[:length]):
                if isinstance(owner, Module) and path[length] in owner.aliases:
                    return True
        return False

    def find_imports(self) -> Imports:
        """By file, the files that it imports. One that only re-exports has none."""
        imports: Imports = {}
        for module in (module for crate in self.crates for module in crate.walk()):
            used = set(self.files_used_by(module)) - {module.file} if module.has_code else set()
            names = imports.setdefault(module.file.relative_to(self.root).as_posix(), set())
            names.update(file.relative_to(self.root).as_posix() for file in used)
        return imports


def shortest_cycle(imports: Imports, start: str) -> list[str] | None:
    routes, reached = deque([[start]]), set()
    while routes:
        route = routes.popleft()
        for file in sorted(imports[route[-1]] - reached):
            if file == start:
                return route
            reached.add(file)
            routes.append([*route, file])
    return None


def cycles(imports: Imports) -> list[str]:
    """The shortest cycle through each file that is in one."""
    found = set()
    for route in filter(None, (shortest_cycle(imports, file) for file in imports)):
        first = route.index(min(route))
        found.add(" -> ".join(route[first:] + route[: first + 1]))
    return sorted(found)


def layer_of(file: str) -> int | None:
    folders = (f"{MODEL}/{layer}/" for layer in MODEL_LAYERS)
    return next((rank for rank, folder in enumerate(folders) if file.startswith(folder)), None)


def upward_imports(imports: Imports) -> list[str]:
    def ceiling(file: str) -> int | None:
        is_below_wording = file.startswith(tuple(f"{crate}/" for crate in WITHOUT_WORDING))
        return MODEL_LAYERS.index("wording") - 1 if is_below_wording else layer_of(file)

    return sorted(
        f"{file} -> {used}"
        for file, used_files in imports.items()
        for used in used_files
        if None not in (ceiling(file), layer_of(used)) and layer_of(used) > ceiling(file)
    )


@pytest.fixture(scope="module")
def workspace() -> Workspace:
    return Workspace(ROOT)


@pytest.fixture
def imports(workspace) -> Imports:
    return workspace.imports


def test_every_path_can_be_followed(workspace):
    """One that cannot might hide a cycle."""
    assert not workspace.unresolved, "\n".join(sorted(workspace.unresolved))


def test_no_files_import_each_other(imports):
    assert not cycles(imports), "\n".join(cycles(imports))


def test_layers_import_only_downwards(imports):
    assert not upward_imports(imports), "\n".join(upward_imports(imports))


def test_every_file_of_the_model_is_in_a_layer(imports):
    """Otherwise a lower layer could reach a higher one through it."""
    outside = {file for file in imports if file.startswith(MODEL) and layer_of(file) is None}
    assert outside == {f"{MODEL}/lib.rs", f"{MODEL}/examples.rs"}


def workspace_of(root: Path, crates: dict[str, dict[str, str]]) -> Workspace:
    for crate, files in crates.items():
        for name, text in files.items():
            file = root / "shared" / crate / "src" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        (root / "shared" / crate / "Cargo.toml").write_text(f'name = "dlo-{crate}"')
    return Workspace(root)


def cycles_when_c_has(code: str, root: Path) -> list[str]:
    """In a crate where `a` imports `b`, which imports `c`."""
    files = {
        "lib.rs": "pub mod a; mod inner; pub use a::{A, A as Renamed}; pub use inner::*;",
        "a.rs": "use crate::B; pub struct A(B); pub const fn make() {}",
        "inner/mod.rs": "mod b; mod c; pub use b::B;",
        "inner/b.rs": "pub struct B(super::c::C);",
        "inner/c.rs": f"pub struct C;\n{code}",
    }
    found = cycles(workspace_of(root, {"x": files}).imports)
    return [cycle.replace("shared/x/src/", "") for cycle in found]


@pytest.mark.parametrize(
    "code",
    [
        "use crate::A;",
        "use crate::Renamed as Other;",
        "use super::super::a::A;",
        "use {std::fmt, crate::{a::{self, make}}};",
        "use crate::a::{self as first}; fn f() { first::make() }",
        "use crate::*; fn f(_: A) {}",
        "fn f() { use crate::A; }",
        "fn f<'a>(_: &'a str) { let _ = ('\"', crate::a::A::new()); }",
        "mod inline { fn f() { super::super::super::a::make() } }",
        "#[cfg(test)] use std::{fmt, io}; use crate::A;",
        "macro_rules! m { () => { $crate::A } }",
    ],
)
def test_a_cycle_is_found(code, tmp_path):
    assert cycles_when_c_has(code, tmp_path) == ["a.rs -> inner/b.rs -> inner/c.rs -> a.rs"]


@pytest.mark.parametrize(
    "code",
    [
        "/// See [`crate::A`].\nfn f() {}",
        'const TEXT: &str = r#"" use crate::A; "#;',
        "#[cfg(test)] mod tests { use crate::A; }",
        "#[cfg(test)] mod tests;",
        "impl C { #[cfg(test)] fn f(_: crate::A) {} }",
        "pub(in crate::inner) fn f() {}",
    ],
)
def test_comments_text_and_tests_import_nothing(code, tmp_path):
    assert cycles_when_c_has(code, tmp_path) == []


def test_a_path_that_cannot_be_followed_is_not_passed_over(tmp_path):
    workspace = workspace_of(tmp_path, {"x": {"lib.rs": "fn f(_: crate::Missing) {}"}})
    assert workspace.unresolved == {"shared/x/src/lib.rs: crate::Missing"}


def test_an_upward_import_is_found_through_a_re_export(tmp_path):
    model = {
        "lib.rs": "mod letters; mod wording; pub use {letters::Letter, wording::Safe};",
        "letters/mod.rs": "pub struct Letter(crate::Safe);",
        "wording/mod.rs": "pub struct Safe;",
    }
    store = {"lib.rs": "use dlo_model::{Letter, Safe}; fn f() {}"}
    workspace = workspace_of(tmp_path, {"model": model, "store": store})
    assert upward_imports(workspace.imports) == [
        f"{MODEL}/letters/mod.rs -> {MODEL}/wording/mod.rs",
        f"shared/store/src/lib.rs -> {MODEL}/wording/mod.rs",
    ]
