#include "inputs/native/native_subject.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cctype>

#include "base/paths.hpp"
#include "base/templates.hpp"
#include "build/build.hpp"
#include "build/harness.hpp"
#include "failure/signatures.hpp"
#include "inputs/native/fuzzing.hpp"
#include "trace/fork_server.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

std::string camel_case(std::string_view text) {
  std::string name;
  for (auto word : split(slug(text), "_")) {
    if (!word.empty()) word[0] = static_cast<char>(std::toupper(word[0]));
    name += word;
  }
  return name.empty() || std::isalpha(name[0]) == 0 ? "The" + name : name;
}

/// The rest of the line that the probe started with `mark`.
std::optional<std::string> probe_says(const std::string& output, std::string_view mark) {
  const auto at = output.rfind(mark);
  if (at == std::string::npos) return std::nullopt;
  return split(output.substr(at + mark.size()), "\n").front();
}

class NativeSubject : public Subject {
 public:
  NativeSubject(const Workspace& workspace, TargetConfig target) : workspace_(workspace), target_(std::move(target)) {}

  void prepare() override {
    if (!usual_) usual_ = start({});
  }

  Observation probe(const Input& input, const ProbeOptions& options) override {
    Observation seen = probe_with(*usual_, input, options);
    return seen.failure || !clang_ ? seen : probe_with(*clang_, input, options);
  }

  /// Fuzzers are built with clang, whose checks and code differ from gcc's.
  bool look_closer(const std::vector<Input>& passing) override {
    const auto fails = [&](const Input& input) { return probe(input, {target_.input_limit()}).failure.has_value(); };
    const auto is_empty = [](const Input& input) { return input.bytes.empty(); };
    if (clang_ || beyond_the_usual({"clang"}).compiler.empty() || usual_->program.tools.family == "clang" ||
        std::ranges::all_of(passing, is_empty))
      return false;
    try {
      clang_ = start({"clang"});
    } catch (const Error&) {
      return false;  // The project does not build with clang, so no such fuzzer found these inputs.
    }
    if (std::ranges::none_of(passing, fails)) clang_.reset();
    return clang_ != nullptr;
  }

  /// Reports are read without symbols, which is many times faster; a log that people will read needs them.
  std::string readable_log(const std::string& log) override {
    std::string readable;
    for (const auto& line : split_lines(replace_all(log, usual_->program.root.string() + "/", ""))) {
      auto frame = read_frame(line);
      const bool known = frame && (clang_ && is_below(frame->module, clang_->program.build.native()) ? clang_ : usual_)
                                      ->symbols.resolve(*frame);
      readable += known ? fmt::format("{} in {} {}:{}\n", line.substr(0, line.find(" 0x")), frame->function,
                                      frame->file, frame->line)
                        : line + "\n";
    }
    return readable;
  }

  SearchResult search(const SearchOptions& options) override {
    // libFuzzer would stop at a failing seed each time it starts.
    SearchResult result{{{.bytes = "", .origin = "the empty input"}}, {}};
    SearchOptions passing = options;
    std::erase_if(passing.corpus, [&](const Input& seed) {
      const bool fails = probe(seed, {target_.input_limit()}).failure.has_value();
      if (fails) result.candidates.push_back(seed);
      return fails;
    });
    const SearchResult fuzzed = fuzz(program(ProgramSpec::Role::fuzz), target_, passing, workspace_.threads);
    append(result.candidates, fuzzed.candidates);
    append(result.notes, fuzzed.notes);
    return result;
  }

  bool may_reach(const Strings& files) override {
    if (std::ranges::any_of(files, is_cpp_header)) return true;
    const auto is_changed = [&](const Symbolizer::Place* place) { return is_in(place->frame.file, files); };
    return std::ranges::any_of(usual_->server.start().modules, [&](const std::string& module) {
      return std::ranges::any_of(usual_->symbols.functions_of(module), is_changed);
    });
  }

  std::optional<Strings> files_run_by(const Input& input) override {
    std::set<std::string> files;
    for (const auto& block : blocks_of(input.bytes)) files.insert(usual_->symbols.caller(block).frame.file);
    return Strings(files.begin(), files.end());
  }

  Contrast contrast(Subject& today, const Aim& aim, const SearchOptions& options) override {
    const auto shows_the_bug = [&](const std::string& bytes) {
      const ProbeOptions limits{target_.input_limit()};
      if (today.probe({bytes}, limits).failure) return false;
      const Observation seen = probe({bytes}, limits);
      if (seen.failure) return seen.nature == Observation::Nature::defect;
      // Only clang's checks see it, so they have to pass it today.
      return look_closer({{bytes}}) && !today.look_closer({{bytes}});
    };
    const FixOracle oracle{[&](const std::string& bytes) { return closeness(bytes, aim.undone_lines); }, shows_the_bug};
    return fuzz_towards(program(ProgramSpec::Role::fuzz), target_, aim, oracle, options, workspace_.threads);
  }

  void place(TestSpec& regression, const std::string& witness) override {
    const std::string stem = regression_stem(regression.signature, regression.signature.function, regression.id);
    const std::string base = fmt::format("{}/{}/{}", workspace_.config.tests, target_.name, stem);
    const std::string id = regression.id.substr(4);
    regression.test = {base + "_test.cpp", fmt::format("{}Regression.{}_{}", camel_case(target_.name),
                                                       camel_case(stem.substr(0, stem.size() - id.size())), id)};
    regression.witness = {base + ".input", ""};
    if (target_.has_plain_tests) {
      regression.framework = "c";
      regression.test = {base + (target_.expected.empty() ? "_test.c" : "_test.cpp"), stem};
    }
    // Only code can catch the exceptions that are expected.
    if (!target_.replayed.empty() && target_.expected.empty()) {
      regression.framework = "input";
      regression.test = {target_.replayed + "/" + stem, stem};
      regression.witness = {regression.test.file, ""};
    }
    if (clang_ && !probe_with(*usual_, {witness}, {target_.input_limit()}).failure)
      regression.receipt.compiler = "clang";
  }

  std::string render(const TestSpec& regression, const std::string& witness, bool pin) override {
    if (regression.framework == "input") {
      if (pin || !target_.expected.empty())
        throw Error(
            regression.test.file + " is only an input, which can neither assert a result nor catch an exception",
            "retire it, and save it again");
      return witness;
    }
    const bool is_c = regression.test.file.ends_with(".c");
    if (is_c && !target_.expected.empty()) {
      throw Error(regression.test.file + " is C, which cannot catch the exceptions under \"expected\"",
                  "give it the extension .cpp with `git mv`, and run the command again");
    }
    const Strings name = split(regression.test.name, ".");
    Json values = harness_values(workspace_, target_);
    values.update({{"id", regression.id},
                   {"target", target_.name},
                   {"failure", describe_failure(regression.signature)},
                   {"input", preview(witness)},
                   {"suite", name.front()},
                   {"name", name.back()},
                   {"witness", compact_json(regression.witness.value().file)},
                   {"alarm", regression.signature.kind == FailureKind::timeout ? Json(target_.hang_limit()) : Json()},
                   {"linkage", is_c ? "" : "extern \"C\" "},
                   {"weak", target_.harness.empty() ? Json(" __attribute__((weak))") : Json()}});
    if (pin) values.update(pinned(regression, witness));
    return render_template(regression.framework.empty() ? "native/test.cpp.mustache" : "native/test.c.mustache",
                           values);
  }

 private:
  struct Started {
    Program program;
    Symbolizer symbols{program};
    ForkServer server;

    Started(const Program& built, std::size_t memory_mb) : program(built), server(built, memory_mb) {}
  };

  Program program(ProgramSpec::Role role, const DetectorNeeds& needs = {}) {
    if (!build_) build_.emplace(workspace_);
    Program built = build_->build({{role, target_, {}, needs}}).front();
    if (!built.problem.empty()) throw Error(fmt::format("target '{}': {}", target_.name, built.problem), built.hint);
    return built;
  }

  std::unique_ptr<Started> start(const DetectorNeeds& needs) {
    auto started = std::make_unique<Started>(program(ProgramSpec::Role::probe, needs), target_.memory_mb);
    if (const ForkedRun first = started->server.start(); !first.served) {
      throw Error(fmt::format("the harness of '{}' ended with {} before main():\n{}", target_.name,
                              first.process.end.describe(), last_lines(first.process.err, 10)),
                  "mend its static initializers; sanitizers also fail under `ulimit -v`");
    }
    return started;
  }

  fs::path file_with(const std::string& bytes) {
    fs::path file = scratch_.path() / std::to_string(::gettid());
    fs::remove(file);  // ext4 starts writing a file to disk when it is overwritten.
    write_file(file, bytes);
    return file;
  }

  std::vector<Address> blocks_of(const std::string& bytes) {
    const ForkRequest request{.arguments = {file_with(bytes)}, .check_leaks = false, .record_blocks = true};
    return usual_->server.run(request, target_.input_limit()).blocks;
  }

  FixOracle::Closeness closeness(const std::string& bytes, const LinesByFile& wanted) {
    Coverage coverage;
    for (const auto& block : blocks_of(bytes)) {
      if (wanted.contains(usual_->symbols.caller(block).frame.file)) usual_->symbols.add_block(block, coverage);
    }
    constexpr int nearby = 12;  // Lines.
    auto closest = FixOracle::Closeness::elsewhere;
    for (const auto& [file, lines] : wanted) {
      const std::set<int>& ran = coverage.lines[file];
      for (const int line : lines) {
        if (ran.contains(line)) return FixOracle::Closeness::same_lines;
        if (ran.lower_bound(line - nearby) != ran.lower_bound(line)) closest = FixOracle::Closeness::lines_above;
      }
    }
    return closest;
  }

  Observation probe_with(Started& started, const Input& input, const ProbeOptions& options) {
    ForkedRun run =
        started.server.run({{file_with(input.bytes)}, options.check_leaks && target_.checks_leaks()}, options.limit);
    Observation seen{.failure = sign_run(run, started.symbols, target_.skip_frames)};
    if (const auto type = probe_says(run.process.err, "\npawl: expected ")) {
      seen.nature = Observation::Nature::expected;
      seen.note = *type + " is listed under \"expected\"";
    }
    seen.log = std::move(run.process.err);
    return seen;
  }

  /// All that a harness shows of its behaviour is its result, or which expected exception it throws.
  Json pinned(const TestSpec& regression, const std::string& witness) {
    prepare();
    const Observation seen = probe({witness}, {target_.input_limit()});
    if (const auto type = probe_says(seen.log, "\npawl: expected "))
      return {{"expected", {*type}}, {"must_throw", true}};
    if (seen.failure) throw Error(regression.id + " still fails, so there is no behaviour to pin", "fix the bug first");
    return {{"catches", false}, {"result", probe_says(seen.log, "\npawl: returned ").value()}};
  }

  const Workspace& workspace_;
  TargetConfig target_;
  TempDir scratch_;
  std::optional<NativeBuild> build_;
  std::unique_ptr<Started> usual_;
  std::unique_ptr<Started> clang_;  ///< Only once an input has failed there and not in the usual build.
};

}  // namespace

std::unique_ptr<Subject> make_native_subject(const Workspace& workspace, const TargetConfig& target) {
  return std::make_unique<NativeSubject>(workspace, with_harness_options(workspace, target));
}

}  // namespace pawl
