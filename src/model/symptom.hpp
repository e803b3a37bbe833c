#pragma once

#include <functional>
#include <vector>

#include "base/text.hpp"
#include "model/signature.hpp"

namespace pawl {

/// How one case of a test failed without the fix: the kind and place of a crash, or the wrong value that a check saw.
struct Symptom {
  std::string test_case;
  Signature failure;
  bool is_check = false;   ///< It failed in the code of the tests, not in the product.
  std::string check = {};  ///< The statement that failed there; "" if it is not known.
  std::string value = {};  ///< "" if it is not known, or differs from run to run.
  int part = 0;            ///< Of the undo.

  [[nodiscard]] std::string describe() const;
  bool operator==(const Symptom&) const = default;
};

using Symptoms = std::vector<Symptom>;

/// The words, numbers and signs of a statement or a value, without what formatters change.
Strings terms_of(std::string_view text);

/// Whether the value is one that any check could see by chance, such as False or 0.
bool is_commonplace(const std::string& value);

/// How sure it is that `seen` is the recorded symptom.
enum class Match {
  none,
  likely,   ///< Another check saw the value, alone or within a larger one; or the crash is at another place.
  certain,  ///< The same check saw the same value, or the same statement crashed.
};

Match match(const Symptom& recorded, const Symptom& seen);

/// The recorded symptoms for which none of `seen` stands. A value stands for several only if it holds more than each.
Symptoms unmatched(const Symptoms& recorded, const Symptoms& seen,
                   const std::function<Match(const Symptom& recorded, const Symptom& seen)>& how = match,
                   Match least = Match::likely);

/// The first recorded symptom that a run on today's code certainly has, which means that the bug is there.
const Symptom* find_recurring(const Symptoms& recorded, const Symptoms& seen);

}  // namespace pawl
