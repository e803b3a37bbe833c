#include "inputs/command/command_subject.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <thread>

#include "base/archive.hpp"
#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/templates.hpp"
#include "failure/signatures.hpp"
#include "inputs/command/command_site.hpp"
#include "inputs/command/output_search.hpp"
#include "trace/loaded_programs.hpp"

namespace pawl {
namespace {

bool takes_file(const TargetConfig& target) {
  return std::ranges::any_of(target.argv, [](const std::string& word) { return contains(word, "{input}"); });
}

/// One word of `argv` for the script, with the placeholders as variables.
std::string script_word(std::string_view word) {
  for (const auto& [placeholder, variable] : {std::pair{"{input}", "\"$input\""}, {"{seed}", "\"${PAWL_SEED:-1}\""}}) {
    const auto at = word.find(placeholder);
    if (at == std::string_view::npos) continue;
    const std::string_view after = word.substr(at + std::string_view(placeholder).size());
    return (at == 0 ? "" : script_word(word.substr(0, at))) + variable + (after.empty() ? "" : script_word(after));
  }
  return shell_quote(word);
}

/// The runs of whole words in `message` that `input` holds too, longest first.
Strings shared_phrases(const std::string& message, const std::string& input) {
  const auto is_edge = [&](std::size_t i) {
    return i == 0 || i == message.size() || !is_word_char(message[i - 1]) || !is_word_char(message[i]);
  };
  Strings phrases;
  for (std::size_t begin = 0; begin < message.size(); ++begin) {
    if (!is_edge(begin) || message[begin] == ' ' || message[begin] == '*') continue;
    std::size_t best = begin;
    for (std::size_t end = begin + 1; end <= message.size() && contains(input, message.substr(begin, end - begin));
         ++end) {
      if (is_edge(end) && message[end - 1] != ' ') best = end;
    }
    if (best > begin) phrases.push_back(message.substr(begin, best - begin));
    begin = std::max(begin + 1, best) - 1;
  }
  std::ranges::stable_sort(phrases, std::greater(), &std::string::size);
  return phrases;
}

/// "input", with the extensions of `origin`.
std::string neutral_name(const std::string& origin) {
  static const RE2 extensions(R"((\.(?:tar\.)?[A-Za-z0-9][\w+]{0,11})$)");
  std::string found;
  RE2::PartialMatch(fs::path(origin).filename().native(), extensions, &found);
  return "input" + found;
}

/// As the shell's $(...) gives it.
std::string output_of(const Completed& done) { return done.out.substr(0, done.out.find_last_not_of('\n') + 1); }

class CommandSubject : public Subject {
 public:
  CommandSubject(const Workspace& workspace, TargetConfig target) : workspace_(workspace), target_(std::move(target)) {}

  void prepare() override { site(); }

  /// The copy keeps the whole name only for a program that was seen to care.
  Input normalize(Input input) override {
    if (!takes_file(target_)) return input;
    input.call.file_name = neutral_name(input.origin);
    const Seconds limit = std::min(target_.input_limit(), 2.0);
    const auto usual = run_once(input, limit).failure;
    Input named = input;
    named.call.file_name = fs::path(input.origin).filename();
    if ((usual && !usual->file.empty()) || printable(named.call.file_name) != named.call.file_name ||
        named.call.file_name.starts_with('.'))
      return input;
    const auto own = run_once(named, limit).failure;
    return own.value_or(Signature()).type == usual.value_or(Signature()).type ? input : named;
  }

  Observation probe(const Input& input, const ProbeOptions& options) override {
    Observation seen = run_once(input, options.limit);
    if (seen.failure && seen.failure->file.empty() && seen.nature == Observation::Nature::defect &&
        !target_.takes_folder) {
      mask_echoes(*seen.failure, input, options.limit);
    }
    return seen;
  }

  SearchResult search(const SearchOptions& options) override {
    SearchResult result{options.corpus, {}};
    for (auto& input : result.candidates) input.call.file_name = takes_file(target_) ? neutral_name(input.origin) : "";
    if (!options.corpus.empty()) return result;
    throw Error(fmt::format("the command target '{}' has no inputs to scan", target_.name),
                fmt::format("name a folder with --inputs, or with \"corpus\" in {}", config_file));
  }

  Contrast contrast(Subject& today, const Aim& aim, const SearchOptions& options) override {
    auto& fixed = dynamic_cast<CommandSubject&>(today);
    const auto compare = [&](const Input& input) {
      const Completed with_fix = fixed.execute(input, target_.input_limit());
      if (!succeeded(with_fix)) return Difference::none;
      const Completed without = execute(input, target_.input_limit());
      if (!succeeded(without))
        return run_once(input, target_.input_limit()).nature == Observation::Nature::defect ? Difference::failure
                                                                                            : Difference::none;
      const bool differs = !results(fixed, with_fix, without).empty();
      return differs && fixed.repeats(input, with_fix) && repeats(input, without) ? Difference::output
                                                                                  : Difference::none;
    };
    SearchOptions seeded = options;
    if (seeded.corpus.empty()) seeded.corpus.emplace_back();
    seeded.corpus = search(seeded).candidates;
    if (target_.takes_folder)
      seeded.corpus = where(seeded.corpus, [](const Input& input) { return !input.bytes.empty(); });
    auto [found, difference] = vary_inputs(compare, aim, seeded, !target_.takes_folder, workspace_.threads);
    if (difference == Difference::output) {
      found.results = [this, &fixed](const Input& input) {
        return results(fixed, fixed.execute(input, target_.input_limit()), execute(input, target_.input_limit()));
      };
    }
    return found;
  }

  void place(TestSpec& regression, const std::string& /*witness*/) override {
    const std::string stem = regression_stem(regression.signature, regression.signature.function, regression.id);
    const std::string base = fmt::format("{}/{}/{}", workspace_.config.tests, target_.name, stem);
    regression.test = {base + "_test.sh", stem};
    regression.witness = {base + ".input", ""};
  }

  std::string render(const TestSpec& regression, const std::string& witness, bool pin) override {
    Strings codes;
    for (const int code : target_.ok_exit) codes.push_back(std::to_string(code));
    Json values{{"id", regression.id},
                {"name", regression.test.name},
                {"target", target_.name},
                {"failure", describe_failure(regression.signature)},
                {"input", target_.takes_folder ? "a folder, packed with tar" : preview(witness)},
                {"copy", takes_file(target_) ? Json(shell_quote(input_name(regression.call))) : Json()},
                {"folder", target_.takes_folder},
                {"root", way_up(regression.test.file)},
                {"witness", shell_quote(regression.witness.value().file)},
                {"exports", Json::array()},
                {"call", script_call(regression.signature)},
                {"ok_exit", join(codes, " | ")}};
    const std::string detector = detector_of(regression.signature);
    for (const auto& [name, value] : sanitizer_options(target_)) {
      const bool is_read =
          name == "TSAN_OPTIONS" ? detector == "thread" : name != "MSAN_OPTIONS" || detector == "memory";
      if (regression.signature.kind == FailureKind::sanitizer && is_read)
        values["exports"].push_back(name + "=" + shell_quote(value.value()));
    }
    if (pin) {
      const Completed done = execute({witness, regression.call}, target_.input_limit());
      if (!can_be_pinned(done)) {
        throw Error(regression.id + " has no behaviour to pin: it fails, or its output is not short, stable text",
                    "fix the bug first, or add an assertion to the script and run `pawl rebind`");
      }
      values["ok_exit"] = std::to_string(done.end.code);
      values["pin"] = {{"output", shell_quote(output_of(done))}};
    }
    return render_template("command/test.sh.mustache", values);
  }

 private:
  CommandSite& site() { return site_ ? *site_ : site_.emplace(workspace_, target_); }

  [[nodiscard]] fs::path input_file(const Input& input) const {
    return scratch_.path() / std::to_string(::gettid()) / input_name(input.call);
  }

  [[nodiscard]] bool succeeded(const Completed& done) const {
    return done.end.kind == Termination::Kind::exited && is_in(done.end.code, target_.ok_exit) &&
           !has_sanitizer_report(done);
  }

  [[nodiscard]] bool can_be_pinned(const Completed& done) {
    return succeeded(done) && printable(done.out) == done.out && !contains(done.out, scratch_.path().native()) &&
           !contains(done.out, site().root().native()) && done.out.size() <= 65536;
  }

  /// What this code and `fixed` gave, if a test could tell that apart. Where both refuse the input with the same exit
  /// code, their output is a message, whose wording is free.
  std::string results(CommandSubject& fixed, const Completed& with_fix, const Completed& without) {
    const bool same_code = with_fix.end.code == without.end.code;
    if (!fixed.can_be_pinned(with_fix) || !succeeded(without) ||
        (same_code && (with_fix.end.code != 0 || output_of(with_fix) == output_of(without))))
      return "";
    const auto describe = [&](const Completed& done) {
      return preview(output_of(done), 100) + (same_code ? "" : fmt::format(" and exit code {}", done.end.code));
    };
    return fmt::format("today: {}\nwithout the fix: {}", describe(with_fix), describe(without));
  }

  /// Whether the output is the same a second later, and in time zones in which the date is another.
  bool repeats(const Input& input, const Completed& first) {
    const auto is_same = [&](const char* zone) {
      const Completed again = execute(input, target_.input_limit(), {{"TZ", zone}});
      return again.out == first.out && again.end.code == first.end.code;
    };
    if (!is_same("EAST-13") || !is_same("WEST12")) return false;
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return is_same("UTC0");
  }

  Completed execute(const Input& input, Seconds limit, const Environment& more = {}) {
    const fs::path file = input_file(input);
    remove_tree(file.parent_path());  // The command may have left files beside its last input.
    target_.takes_folder ? unpack_folder(input.bytes, file) : write_file(file, input.bytes);
    Strings argv = target_.argv;
    for (auto& word : argv) word = replace_all(replace_all(word, "{seed}", "1"), "{input}", file.native());
    Command command = site().command(argv, 1, limit);
    for (const auto& [name, value] : more) command.env[name] = value;
    for (const auto& [name, value] : target_.env) command.env[name] = value;
    if (!takes_file(target_)) command.stdin_file = file;
    return run(command);
  }

  Observation run_once(const Input& input, Seconds limit) {
    Completed done = execute(input, limit);
    if (succeeded(done)) return {};
    if (done.end.kind == Termination::Kind::exited) done.end = from_shell_status(done.end.code);
    return site().observe(done, input_file(input));
  }

  /// Masks the parts of the message that echo the input. "cannot read alpha" may be a fixed text even though the input
  /// says "alpha", so each suspect is changed in the input, and masked only if the message follows.
  void mask_echoes(Signature& signature, const Input& input, Seconds limit) {
    constexpr std::size_t max_experiments = 3;
    const std::string original = signature.message;
    const Strings phrases = shared_phrases(original, input.bytes);
    std::vector<bool> echoed(original.size());
    for (std::size_t i = 0; i < std::min(phrases.size(), max_experiments); ++i) {
      const auto other = run_once({replace_all(input.bytes, phrases[i], phrases[i] + "q"), input.call}, limit).failure;
      if (!other || other->type != signature.type || other->message.size() <= original.size()) continue;
      const auto seam =
          static_cast<std::size_t>(std::ranges::mismatch(original, other->message).in1 - original.begin());
      const bool follows = other->message[seam] == 'q' && original.substr(0, seam).ends_with(phrases[i]);
      if (follows)
        std::fill_n(echoed.begin() + static_cast<std::ptrdiff_t>(seam - phrases[i].size()), phrases[i].size(), true);
    }
    signature.message.clear();
    for (std::size_t i = 0; i < original.size(); ++i) {
      const char c = echoed[i] ? '*' : original[i];
      if (c == '*' && signature.message.ends_with("* ")) signature.message.pop_back();
      if (c != '*' || !signature.message.ends_with('*')) signature.message += c;
    }
    signature.seal(signature.message);
  }

  [[nodiscard]] std::string script_call(const Signature& signature) const {
    Strings words;
    if (signature.kind == FailureKind::timeout)
      words = {"timeout", "--preserve-status", "-s", "ALRM", std::to_string(target_.hang_limit())};
    // Through env, the name is looked up as a program, never as a builtin of the shell.
    const bool is_builtin =
        is_one_of(target_.argv[0], {"echo", "printf", "test", "[", "kill", "time", "true", "false"});
    if (!target_.env.empty() || is_builtin) words.emplace_back("env");
    for (const auto& [name, value] : target_.env) words.push_back(name + "=" + shell_quote(value));
    for (const auto& word : target_.argv) words.push_back(script_word(word));
    words.emplace_back(takes_file(target_) ? "< /dev/null" : "< \"$witness\"");
    return join(words, " ");
  }

  const Workspace& workspace_;
  TargetConfig target_;
  TempDir scratch_;
  std::optional<CommandSite> site_;
};

}  // namespace

std::unique_ptr<Subject> make_command_subject(const Workspace& workspace, const TargetConfig& target) {
  return std::make_unique<CommandSubject>(workspace, target);
}

}  // namespace pawl
