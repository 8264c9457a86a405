// Random choices for property tests.
#pragma once

#include <rapidcheck.h>

namespace millrace::test {

inline int draw(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

}  // namespace millrace::test
