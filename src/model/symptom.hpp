#pragma once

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
  bool is_told_apart =
      true;  ///< By the tool, as a check of its own, and not by a guess at its output. It is not stored.

  [[nodiscard]] std::string describe() const;
  bool operator==(const Symptom& other) const;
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

/// Those of `known` for which none of `seen` stands. A value stands for several only if it holds more than each.
Symptoms unmatched(const Symptoms& known, const Symptoms& seen, Match least = Match::likely);

/// The first of `seen` that fails just as one of `known` does: the same crash, or the same value at the same check.
const Symptom* find_same_failure(const Symptoms& known, const Symptoms& seen);

/// How many checks failed. All that the tool does not tell apart at one statement of one case are one.
std::size_t count_checks(const Symptoms& seen);

Symptoms of_part(Symptoms symptoms, int part);

}  // namespace pawl
