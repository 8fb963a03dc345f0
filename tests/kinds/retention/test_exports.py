# ruff: noqa: E501
import pytest

from pytest_agentbench.kinds.retention.exports import exported_names


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("a.js", "export async function* a(b) { const c = 1 }\nexport class D extends E {}", "a D"),
        ("a.mjs", "export const a = b, { c, d: e, f = g, ...h } = i, [j, [k = l]] = m", "a c e f h j k"),
        ("a.js", "const a = 1, b = 2; export { a as c, /* d */ b }; export * as e from 'f'", "b c e"),
        ("a.js", "export { default as a, b } from './c'; export * from './d'", "a b"),
        ("a.js", "export default function a() {}", "a default"),
        ("a.js", "export default a", "a default"),
        ("a.js", "export default a => b", "default"),
        ("a.js", "export default new A(b)", "default"),
        ("a.js", "// export class A {}\nconst b = 'export class C {}', d = `\nexport let e`", ""),
        ("a.jsx", "export const A = () => <p>export class B</p>", "A"),
        ("a.cjs", "module.exports = { a, b: c, 'd': 1, e() {}, ...f }", "a b d e"),
        ("a.cjs", "exports.a = exports.b = c; module.exports.d = 1; other.e = 2; exports.f.g = 3", "a b d"),
        ("a.cjs", "module.exports = class A {}", "A"),
        ("a.ts", "export interface A<T> { b: T }\nexport type C = D\nexport enum E { F }", "A C E"),
        ("a.ts", "export abstract class A {}\nexport declare const b: C\nexport type { D }", "A b D"),
        ("a.ts", "namespace A { export const b = 1 }\nexport namespace C { export let d }", "C"),
        ("a.ts", "@seen export class A {}\nexport declare function b(c: D): E", "A b"),
        ("a.mts", "export const a = <B>c", "a"),
        ("a.tsx", "export function A({ b }: C) { return <p>{b}</p> }", "A"),
        ("a.py", "import os\nfrom b import c, d as d\ndef e(f):\n    g = 1\nclass H:\n    i = 1", "d e H"),
        ("a.py", "a, (b, _c) = 1, (2, 3)\nd: int = 1\ne: int\nif a:\n    f = [g for g in b]", "a b d f"),
        ("a.py", "# def a(): ...\n'''\nclass B: ...\n'''", ""),
        ("a.py", "from b import c\nd = _e = 1\n__all__ = ['c', 'gone']\n__all__ += ['_e']", "c _e"),
        ("p/__init__.py", "from .b import c, _d", "c"),
        ("a.py", "def a(:", ""),
        ("a.md", "export class A {}", ""),
    ],
)  # fmt: skip
def test_exports_come_from_the_syntax_tree(path, source, names):
    assert exported_names(path, source) == set(names.split())


@pytest.mark.parametrize("path", ["a.ts", "a.py"])
def test_deep_nesting_breaks_no_grader(path):
    assert "b" not in exported_names(path, f"export const {'[' * 5000}a{']' * 5000} = b")
