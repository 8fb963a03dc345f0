<testsuite tests="1" failures="0">
  <testcase classname="tests/test_signing.py" name="test_the_signature_follows_the_text"/>
</testsuite>
