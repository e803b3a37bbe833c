#include "targets/native/native_subject.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cctype>

#include "base/paths.hpp"
#include "base/templates.hpp"
#include "targets/native/fork_server.hpp"
#include "targets/native/fuzzing.hpp"
#include "targets/native/harness.hpp"
#include "targets/signing.hpp"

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
    if (server_) return;
    symbols_.emplace(build_.emplace(workspace_));
    const ForkedRun start = server_.emplace(program(ProgramSpec::Role::probe), target_.memory_mb).start();
    if (!start.served) {
      throw Error(fmt::format("the harness of '{}' ended with {} before main():\n{}", target_.name,
                              start.process.end.describe(), last_lines(start.process.err, 10)),
                  "mend its static initializers; sanitizers also fail under `ulimit -v`");
    }
  }

  Observation probe(const Input& input, const ProbeOptions& options) override {
    const fs::path file = scratch_.path() / std::to_string(::gettid());
    fs::remove(file);  // ext4 starts writing a file to disk when it is overwritten.
    write_file(file, input.bytes);
    ForkedRun run = server_.value().run({file, options.check_leaks}, options.limit);
    Observation seen{.failure = sign_run(run, symbols_.value(), target_.skip_frames)};
    if (const auto type = probe_says(run.process.err, "\npawl: expected ")) {
      seen.nature = Observation::Nature::expected;
      seen.note = *type + " is listed under \"expected\"";
    }
    seen.log = std::move(run.process.err);
    return seen;
  }

  /// Reports are read without symbols, which is many times faster; a log that people will read needs them.
  std::string readable_log(const std::string& log) override {
    std::string readable;
    for (const auto& line : split_lines(replace_all(log, build_.value().root().string() + "/", ""))) {
      auto frame = read_frame(line);
      const bool known = frame && symbols_.value().resolve(*frame);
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

  void place(Manifest& manifest) const override {
    const std::string stem = regression_stem(manifest.signature, manifest.signature.function, manifest.id);
    const std::string base = fmt::format("{}/{}/{}", workspace_.config.tests, target_.name, stem);
    const std::string id = manifest.id.substr(4);
    manifest.test = {base + "_test.cpp", fmt::format("{}Regression.{}_{}", camel_case(target_.name),
                                                     camel_case(stem.substr(0, stem.size() - id.size())), id)};
    manifest.witness = {base + ".input", ""};
  }

  std::string render(const Manifest& manifest, const std::string& witness, bool pin) override {
    const Strings name = split(manifest.test.name, ".");
    Json values = harness_values(workspace_, target_);
    values.update({{"id", manifest.id},
                   {"target", target_.name},
                   {"failure", describe_failure(manifest.signature)},
                   {"input", preview(witness)},
                   {"suite", name.front()},
                   {"name", name.back()},
                   {"witness", compact_json(manifest.witness.value().file)},
                   {"alarm", manifest.signature.kind == "timeout" ? Json(target_.hang_limit()) : Json()},
                   {"call", "LLVMFuzzerTestOneInput(data, input.size());"}});
    if (pin) values.update(pinned(manifest, witness));
    return render_template("native/test.cpp.mustache", values);
  }

 private:
  Program program(ProgramSpec::Role role) {
    Program built = build_.value().build({{role, target_}}).front();
    if (!built.problem.empty()) throw Error(fmt::format("target '{}': {}", target_.name, built.problem), built.hint);
    return built;
  }

  /// All that a harness shows of its behaviour is its result, or which expected exception it throws.
  Json pinned(const Manifest& manifest, const std::string& witness) {
    prepare();
    const Observation seen = probe({witness}, {target_.input_limit()});
    if (const auto type = probe_says(seen.log, "\npawl: expected "))
      return {{"expected", {*type}}, {"must_throw", true}};
    if (seen.failure) throw Error(manifest.id + " still fails, so there is no behaviour to pin", "fix the bug first");
    return {{"catches", false},
            {"call", fmt::format("EXPECT_EQ(LLVMFuzzerTestOneInput(data, input.size()), {});",
                                 probe_says(seen.log, "\npawl: returned ").value())}};
  }

  const Workspace& workspace_;
  TargetConfig target_;
  TempDir scratch_;
  std::optional<NativeBuild> build_;
  std::optional<Symbolizer> symbols_;
  std::optional<ForkServer> server_;
};

}  // namespace

std::unique_ptr<Subject> make_native_subject(const Workspace& workspace, const TargetConfig& target) {
  return std::make_unique<NativeSubject>(workspace, target);
}

}  // namespace pawl
