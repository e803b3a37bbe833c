#include "proof/lost_symptoms.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "failure/wrong_value.hpp"

namespace pawl {
namespace {

/// The line on which a check stands in some version of its file, or 0.
int line_of_check(const Strings& lines, const std::string& check) {
  const Strings wanted = terms_of(check);
  for (std::size_t i = 0; i < lines.size() && !wanted.empty(); ++i) {
    if (trim(lines[i]).starts_with(wanted.front()) && terms_of(statement_on(lines, static_cast<int>(i) + 1)) == wanted)
      return static_cast<int>(i) + 1;
  }
  return 0;
}

std::size_t indent_at(const Strings& lines, int line) {
  return line > 0 && line <= std::ssize(lines) ? lines[line - 1].find_first_not_of(" \t") : 0;
}

std::string code_in(const Strings& lines) {
  const auto is_code = [](std::string_view line) {
    return !trim(line).starts_with('#') && !trim(line).starts_with("//");
  };
  return join(where(lines, is_code), "\n");
}

Strings literals_in(const std::string& code) {
  static const RE2 literal(R"re("((?:\\.|[^"\\])+)"|'((?:\\.|[^'\\])+)'|\b(\d\d+)\b)re", RE2::Latin1);
  Strings literals;
  re2::StringPiece rest(code);
  for (std::string one, other, number; RE2::FindAndConsume(&rest, literal, &one, &other, &number);)
    literals.push_back(one.append(other).append(number));
  return literals;
}

/// The strings and numbers in a check, but for the message that it fails with.
Strings inputs_of(const std::string& check) {
  static const RE2 has_message(
      R"re(^assert .*, ?("[^"]+"|'[^']+')$|^self\.assert(True|False)\(.*, ?(msg=)?("[^"]+"|'[^']+')\)$)re",
      RE2::Latin1);
  Strings inputs = literals_in(check);
  if (!inputs.empty() && RE2::PartialMatch(check, has_message)) inputs.pop_back();
  return inputs;
}

/// What the loop around a line goes through, if that is spelled out in its head.
Strings items_of_loop(const Strings& lines, int line) {
  for (int above = line - 1; above > 0; --above) {
    if (indent_at(lines, above) >= indent_at(lines, line)) continue;
    const std::string head = statement_on(lines, above);
    const bool has_list = RE2::PartialMatch(head, R"(^for\b.*(\b(in|of)|:) *[\[({])");
    return has_list ? literals_in(head) : Strings();
  }
  return {};
}

/// pytest names a case after the values of its row.
Strings row_of(const Symptom& symptom) {
  const std::size_t open = symptom.test_case.find('[');
  if (open == std::string::npos || !symptom.test_case.ends_with(']')) return {};
  return split(symptom.test_case.substr(open + 1, symptom.test_case.size() - open - 2), "-");
}

/// Reads the sources of a test, where its runs cannot tell two checks apart.
class TestSources {
 public:
  TestSources(const ProofContext& context, const Claim& claim) : context_(context), claim_(claim) {}

  /// Any check may see False or 0. Then it counts only if it still has the inputs of the recorded one, and is not just
  /// an older neighbour of that.
  Match weigh(const Symptom& one, const Symptom& seen) {
    const Match found = match(one, seen);
    if (found == Match::none || !one.is_check || !is_commonplace(one.value)) return found;
    if (has_lost_row(one, seen)) return Match::none;
    if (found == Match::certain) return found;
    const bool was_neighbour = std::ranges::any_of(claim_.earlier, [&](const Claim::Earlier& earlier) {
      const Strings& then = lines_at(earlier.commit, one.failure.file);
      return line_of_check(then, one.check) > 0 && line_of_check(then, seen.check) > 0;
    });
    // As in t.Fatal("..."), whose text is no input.
    const bool is_just_a_message = one.value.empty() && RE2::FullMatch(one.check, R"([\w.]+\("[^"]*"\);?)");
    const auto is_kept = [&](const std::string& input) { return contains(todays_code(seen), input); };
    return was_neighbour || (!is_just_a_message && !std::ranges::all_of(inputs_of(one.check), is_kept)) ? Match::none
                                                                                                        : found;
  }

  /// Whether the recorded check would have had its turn after the one that failed.
  bool is_hidden_by(const Symptom& one, const Symptom& seen) {
    if (!one.is_check || !seen.is_check || seen.test_case != one.test_case ||
        seen.failure.function != one.failure.function)
      return false;
    const Strings& today = lines_at("", seen.failure.file);
    const int line = line_of_check(today, one.check);
    if (line <= seen.failure.line) return false;
    const std::size_t indent = indent_at(today, line);
    for (int between = seen.failure.line + 1; between < line; ++between) {
      if (RE2::PartialMatch(today[between - 1], R"(^\s*return\b)") && indent_at(today, between) <= indent) return false;
    }
    // One that has moved into a block may never run, or have its failure caught.
    const auto stood_so = [&](const Claim::Earlier& earlier) {
      const Strings& then = lines_at(earlier.commit, one.failure.file);
      return indent_at(then, line_of_check(then, one.check)) >= indent;
    };
    return indent <= indent_at(today, seen.failure.line) || std::ranges::all_of(claim_.earlier, stood_so);
  }

 private:
  bool has_lost_row(const Symptom& one, const Symptom& seen) {
    return claim_.is_edited && std::ranges::any_of(claim_.earlier, [&](const Claim::Earlier& earlier) {
             const Strings& then = lines_at(earlier.commit, one.failure.file);
             Strings values = seen.test_case == one.test_case ? Strings() : row_of(one);
             append(values, items_of_loop(then, line_of_check(then, one.check)));
             return std::ranges::any_of(values, [&](const std::string& value) {
               return !contains(todays_code(seen), value) && contains(code_in(then), value);
             });
           });
  }

  /// Of the file that has the check, and of all others that the test uses.
  const std::string& todays_code(const Symptom& seen) {
    const auto [code, is_new] = code_.try_emplace(seen.failure.file);
    if (!is_new) return code->second;
    code->second = code_in(lines_at("", seen.failure.file));
    for (const auto& [file, hash] : claim_.test.binding.files) code->second += "\n" + code_in(lines_at("", file));
    return code->second;
  }

  const Strings& lines_at(const std::string& commit, const std::string& file) {
    const auto [text, is_new] = texts_.try_emplace({commit, file});
    if (is_new) {
      text->second = split_lines(clean_text(commit.empty() ? context_.tree.state(file).bytes
                                                           : context_.history.git()->read(commit, file).value_or("")));
    }
    return text->second;
  }

  const ProofContext& context_;
  const Claim& claim_;
  std::map<Strings, Strings> texts_;
  std::map<std::string, std::string> code_;
};

}  // namespace

Symptoms find_lost(const ProofContext& context, const Claim& claim, const Symptoms& recorded, const TestRun& run) {
  TestSources sources(context, claim);
  const auto weigh = [&](const Symptom& one, const Symptom& seen) { return sources.weigh(one, seen); };
  return where(unmatched(recorded, run.symptoms, weigh), [&](const Symptom& one) {
    return std::ranges::none_of(run.symptoms, [&](const Symptom& seen) { return sources.is_hidden_by(one, seen); });
  });
}

bool has_check(const Workspace& tree, const Symptom& symptom) {
  return symptom.is_check &&
         line_of_check(split_lines(clean_text(tree.state(symptom.failure.file).bytes)), symptom.check) > 0;
}

}  // namespace pawl
