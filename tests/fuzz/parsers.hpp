// Each parser as a function of bytes, for scripts/fuzz.py and for the test of what that has found.
#pragma once

#include <map>
#include <string>

namespace millrace::test {

/// One may throw InputError. Anything else that goes wrong is a finding.
const std::map<std::string, void (*)(const std::string& bytes)>& fuzzed_parsers();

}  // namespace millrace::test
