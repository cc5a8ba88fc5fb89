#!/bin/sh
# Runs each test, and writes a JUnit report.
status=0
{
    echo '<testsuite>'
    for test in t/*.t; do
        failure=''
        perl -Ilib "$test" >&2 || { failure='<failure/>' status=1; }
        echo "<testcase name='$test'>$failure</testcase>"
    done
    echo '</testsuite>'
} >report.xml
exit $status
