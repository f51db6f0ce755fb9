<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="2" skipped="2" tests="7" time="0.215" timestamp="2027-01-04T16:15:19.462992+00:00"><testcase classname="" name="tests.test_b" time="0.000"><error message="collection failure">ImportError while importing test module '/repo/tests/test_b.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.12/importlib/__init__.py:90: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_b.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="tests.test_a" name="test_pass" time="0.000" /><testcase classname="tests.test_a" name="test_fail" time="0.004"><failure message="assert 1 == 2">&gt;   def test_fail(): assert 1 == 2
                     ^^^^^^^^^^^^^
E   assert 1 == 2

tests/test_a.py:3: AssertionError</failure></testcase><testcase classname="tests.test_a" name="test_skip" time="0.000"><skipped type="pytest.skip" message="later">/repo/tests/test_a.py:4: later</skipped></testcase><testcase classname="tests.test_a" name="test_xfail" time="0.000"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.test_a.TestK" name="test_p[a - b]" time="0.001"><failure message="AssertionError: assert 'a - b' == 'c'&#10;  &#10;  - c&#10;  + a - b">self = &lt;test_a.TestK object at 0x7f68a7192cc0&gt;, x = 'a - b'

    @pytest.mark.parametrize("x", ["a - b", "c"])
&gt;   def test_p(self, x): assert x == "c"
                         ^^^^^^^^^^^^^^^
E   AssertionError: assert 'a - b' == 'c'
E     
E     - c
E     + a - b

tests/test_a.py:10: AssertionError</failure></testcase><testcase classname="tests.test_a.TestK" name="test_p[c]" time="0.001" /></testsuite></testsuites>