#include "model/symptom.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <set>

namespace pawl {
namespace {

/// Each framework has its own words for this, with the name of the exception in them.
bool says_nothing_was_raised(const std::string& value) {
  static const RE2 words(R"((?i)\W*(DID NOT RAISE|\w+ not raised).*)", RE2::Latin1);
  return RE2::FullMatch(value, words);
}

}  // namespace

std::string Symptom::describe() const {
  const std::string place = is_check && !check.empty() ? "`" + check + "`" : failure.headline();
  const std::string name = test_case.empty() || test_case == failure.function ? "" : test_case + ": ";
  return name + place + (!value.empty() ? " sees " + value : is_check && !check.empty() ? " fails" : "");
}

bool Symptom::operator==(const Symptom& other) const {
  const auto stored = [](const Symptom& one) {
    return std::tie(one.test_case, one.failure, one.is_check, one.check, one.value, one.part);
  };
  return stored(*this) == stored(other);
}

Strings terms_of(std::string_view text) {
  // By hand, since each pair of a test's symptoms is compared, and a regular expression took seconds for that.
  const auto is_digit = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  const auto is_in_number = [](char c) { return is_word_char(c) || c == '.'; };
  const auto is_in_word = [](char c) { return is_word_char(c) || static_cast<unsigned char>(c) >= 0x80; };
  Strings terms;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n\f\r,", at)) != std::string_view::npos;) {
    const std::size_t start = at++;
    if (is_digit(text[start] == '-' ? at : start)) {
      while (at < text.size() && is_in_number(text[at])) ++at;
    } else if (is_in_word(text[start])) {
      while (at < text.size() && is_in_word(text[at])) ++at;
    }
    terms.emplace_back(text[start] == '\'' ? "\"" : text.substr(start, at - start));
  }
  return terms;
}

bool is_commonplace(const std::string& value) {
  static const RE2 usual(R"((?i)\W*(true|false|none|null|nil|nothing|undefined|[012])?\W*)", RE2::Latin1);
  return RE2::FullMatch(value, usual) || says_nothing_was_raised(value);
}

Match match(const Symptom& recorded, const Symptom& seen) {
  if (recorded.is_check != seen.is_check) return Match::none;
  const Likeness likeness = compare(recorded.failure, seen.failure);
  if (!recorded.is_check) {
    return likeness >= Likeness::same_statement ? Match::certain
           : likeness >= Likeness::same_message ? Match::likely
                                                : Match::none;
  }
  const bool raised_nothing = says_nothing_was_raised(recorded.value) && says_nothing_was_raised(seen.value);
  if (likeness == Likeness::none && !raised_nothing &&
      (recorded.failure.kind != FailureKind::assertion || seen.failure.kind != FailureKind::assertion))
    return Match::none;
  const bool is_same_check =
      recorded.check.empty() ? likeness >= Likeness::same_statement : terms_of(recorded.check) == terms_of(seen.check);
  if (recorded.value.empty() || fits_masked(recorded.value, seen.value) || raised_nothing)
    return is_same_check ? Match::certain : Match::likely;
  const Strings whole = terms_of(seen.value);
  const Strings part = terms_of(recorded.value);
  const bool is_within = std::search(whole.begin(), whole.end(), part.begin(), part.end()) != whole.end();
  return is_within && !is_same_check ? Match::likely : Match::none;
}

Symptoms unmatched(const Symptoms& known, const Symptoms& seen, Match least) {
  Symptoms left = known;
  std::vector<bool> is_taken(seen.size());
  // The surest pairs first, so that a loose one cannot take another's place.
  for (const auto& round : {std::pair{Match::certain, true}, {Match::certain, false}, {least, false}}) {
    std::erase_if(left, [&](const Symptom& one) {
      for (std::size_t i = 0; i < seen.size(); ++i) {
        if (is_taken[i] || (round.second && seen[i].test_case != one.test_case) || match(one, seen[i]) < round.first)
          continue;
        is_taken[i] = one.value.empty() || seen[i].value.size() <= one.value.size();
        return true;
      }
      return false;
    });
  }
  return left;
}

const Symptom* find_same_failure(const Symptoms& known, const Symptoms& seen) {
  for (const Symptom& one : seen) {
    for (const Symptom& other : known) {
      const Match found = match(other, one);
      // Without its check, a symptom is only a signature, which any change of behaviour would match.
      const bool is_same_check = found == Match::certain && !other.check.empty() &&
                                 (!is_commonplace(other.value) || other.test_case == one.test_case);
      if (other.is_check ? is_same_check : found != Match::none) return &one;
    }
  }
  return nullptr;
}

std::size_t count_checks(const Symptoms& seen) {
  std::set<Strings> others;
  for (const Symptom& one : seen) {
    if (!one.is_told_apart) others.insert({one.test_case, one.check});
  }
  return others.size() + std::ranges::count_if(seen, &Symptom::is_told_apart);
}

Symptoms of_part(Symptoms symptoms, int part) {
  std::erase_if(symptoms, [&](const Symptom& one) { return one.part != part; });
  return symptoms;
}

}  // namespace pawl
