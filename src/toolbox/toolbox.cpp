#include "toolbox/toolbox.hpp"

#include "base/grouping.hpp"
#include "base/interrupt.hpp"
#include "base/paths.hpp"
#include "frameworks/native/native_framework.hpp"
#include "frameworks/native/readers.hpp"
#include "frameworks/pytest/pytest_framework.hpp"
#include "frameworks/pytest/pytest_reader.hpp"
#include "frameworks/script/script_framework.hpp"
#include "frameworks/symptoms.hpp"
#include "frameworks/tools/frameworks.hpp"
#include "frameworks/whole_files.hpp"
#include "inputs/command/command_kind.hpp"
#include "inputs/native/native_kind.hpp"
#include "inputs/python/python_kind.hpp"
#include "python/python_language.hpp"
#include "python/runtime.hpp"
#include "syntax/cpp_language.hpp"
#include "syntax/shell_tokens.hpp"
#include "toolbox/data_files.hpp"
#include "tree/copy.hpp"
#include "tree/file_types.hpp"

namespace pawl {

namespace {

/// Throws if a full disk may be why a run did not pass. A compiler removes what it could not finish.
void require_space(const Workspace& tree, const std::vector<TestRun>& runs) {
  if (std::ranges::all_of(runs, &TestRun::ended_green)) return;
  const bool says_so = std::ranges::any_of(runs, [](const TestRun& run) {
    const std::string said = run.ended_green() ? "" : run.output + run.reason.text;
    return contains(said, "o space left on device") || contains(said, "isk quota exceeded");
  });
  for (const fs::path& folder : {scratch_folder(), tree.cache()}) {
    if (fs::space(folder).available < (says_so ? 1024 : 1) * mebibyte)
      throw OutOfSpace("the disk that holds " + folder.parent_path().native() + " is full, so no test can be judged");
  }
}

}  // namespace

Toolbox::Toolbox(const Workspace& checkout) : python_(std::make_unique<PythonRuntime>(checkout)) {
  kinds_["native"] = make_native_kind();
  kinds_["python"] = make_python_kind(*python_);
  kinds_["command"] = make_command_kind();
  using enum PassEvidence;
  const std::shared_ptr native = make_native_framework();
  const std::shared_ptr whole_files = std::make_shared<WholeFiles>();
  const auto tool = [](const std::shared_ptr<TestReader>& reader, auto make_framework, Traits traits) {
    return Entry{reader, make_framework(*reader), traits};
  };
  frameworks_ = {
      {"python",
       {make_pytest_reader(*python_, checkout),
        make_pytest_framework(*python_),
        {.evidence = trace, .red_shows_entries = false}}},
      {"command", {make_script_reader(), make_script_framework(), {report}}},
      {"native", {make_gtest_reader(), native, {trace}}},
      {"catch", {make_titled_reader(), native, {trace}}},
      {"c", {make_plain_test_reader(), native, {trace}}},
      {"input", {make_bare_input_reader(), native, {trace}}},
      {"program", {make_program_reader(), native, {.evidence = proof, .is_in_a_suite = true}}},
      {"registered", {whole_files, native, {.evidence = proof, .runs_cases_by_name = true}}},
      {"computed", tool(whole_files, make_computed_tests, {.evidence = report, .runs_cases_by_name = true})},
      {"project", tool(whole_files, make_project_commands, {proof})},
      {"runner", tool(make_runner_reader(checkout.config), make_configured_runners,
                      {.evidence = proof, .runs_cases_by_name = true})},
      {"go", tool(make_go_reader(), make_go_framework, {report})},
      {"rust", tool(make_rust_reader(), make_cargo_framework, {report})},
      {"javascript", tool(make_javascript_reader(), make_javascript_framework, {report})},
  };
  languages_.push_back(make_cpp_language());
  languages_.push_back(make_python_language(*python_));
  languages_.push_back(make_shell_language());
  for (const Dialect dialect : {Dialect::go, Dialect::java, Dialect::javascript, Dialect::rust})
    languages_.push_back(make_braced_language(dialect));
}

Toolbox::~Toolbox() = default;

PassEvidence Toolbox::evidence(const Config& config, const TestSpec& test) const {
  const RunnerConfig* runner = test.framework == "runner" ? config.runner_of(test.test.file) : nullptr;
  return runner != nullptr && runner->has_report() ? PassEvidence::report : traits(test).evidence;
}

std::optional<TestSpec> Toolbox::owner_of(const std::string& file, const std::string& text) const {
  for (const auto& [kind, name] : {std::pair{"command", "runner"},
                                   {"python", ""},
                                   {"native", "catch"},
                                   {"native", ""},
                                   {"native", "program"},
                                   {"command", "go"},
                                   {"command", "rust"},
                                   {"command", "javascript"}}) {
    TestSpec owner{.kind = kind, .framework = name};
    if (reader(owner).may_hold_tests(file) && reader(owner).recognizes(file, text)) return owner;
  }
  return std::nullopt;
}

TestSpec Toolbox::hand_written(const Workspace& tree, const TestRef& test) const {
  const std::string text = tree.read(test.file).value_or("");
  auto owner = owner_of(test.file, text);
  if (!owner)
    throw Error(test.file + " belongs to no test framework that pawl knows",
                "add a runner to pawl.json: " + runner_example(test.file));
  owner->test = {test.file, reader(*owner).whole_test_name(test, text)};
  return *owner;
}

std::optional<TestSpec> Toolbox::suite_of(const Workspace& tree, const std::string& file) const {
  const std::vector<TestSpec> found = frameworks_.at("runner").driver->suites(tree, file);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<TestSpec> Toolbox::made_at_run_time(const Workspace& tree, const std::string& file) const {
  if (!is_python_source(file) || suite_of(tree, file)) return std::nullopt;
  return hand_written(tree, {file, "*"});
}

std::vector<TestSpec> Toolbox::suites(const Workspace& tree, const std::string& file, const Strings& product) const {
  std::vector<TestSpec> found;
  for (const char* name : {"registered", "computed", "project"})
    append(found, frameworks_.at(name).driver->suites(tree, file));
  // A Makefile around pytest, Go or Cargo adds no tests, and often installs or publishes something.
  const auto is_in_language_of = [&](std::initializer_list<std::string_view> extensions) {
    const Strings code = where(product, [&](const std::string& one) { return language_of(one) != nullptr; });
    return !code.empty() &&
           std::ranges::all_of(code, [&](const std::string& one) { return is_one_of(extension_of(one), extensions); });
  };
  const Strings files = found.empty() ? Strings() : tree.files();
  const auto is_read = [&](const std::string& one) {
    return is_one_of(extension_of(one), {"py", "go", "rs"}) && is_test_file(tree, one);
  };
  if (is_in_language_of({"py", "go", "rs"}) && std::ranges::any_of(files, is_read)) found.clear();
  return found;
}

bool Toolbox::may_hold_tests(const std::string& file) const {
  return std::ranges::any_of(frameworks_, [&](const auto& entry) { return entry.second.reader->may_hold_tests(file); });
}

bool Toolbox::is_test_file(const Workspace& tree, const std::string& file) const {
  const auto owner = may_hold_tests(file) ? owner_of(file, tree.state(file).bytes) : std::nullopt;
  return owner && reader(*owner).is_test_file(tree, file);
}

std::vector<ListedTest> Toolbox::list_tests(const std::string& file, const std::string& text) const {
  const auto owner = owner_of(file, text);
  return owner ? reader(*owner).list_tests(file, text) : std::vector<ListedTest>();
}

std::optional<std::string> Toolbox::product_in(const std::string& file, const std::string& text) const {
  const auto owner = owner_of(file, text);
  return owner ? reader(*owner).with_tests_of(file, text, "") : std::nullopt;
}

std::string Toolbox::hash_of_examples(const Config& config, const std::string& file, const std::string& text) const {
  const RunnerConfig* runner = config.runner_of(file);
  if (runner == nullptr || !runner->is_in_product || !runner->finds_tests_in(text)) return "";
  return frameworks_.at("runner").reader->list_tests(file, text).front().whole;
}

int Toolbox::line_of(const Workspace& tree, const TestRef& test) const {
  const std::string text = tree.read(test.file).value_or("");
  const auto owner = owner_of(test.file, text);
  const auto at = owner ? reader(*owner).find_definition(text, test) : std::string::npos;
  return at == std::string::npos ? 1 : 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'));
}

bool Toolbox::is_build_script(const std::string& file) { return pawl::is_build_script(file); }

Language* Toolbox::language_of(const std::string& file) const {
  const auto found = std::ranges::find_if(languages_, [&](const auto& language) { return language->owns(file); });
  return found == languages_.end() ? nullptr : found->get();
}

bool Toolbox::is_compiled(const std::string& file) const {
  const Language* language = language_of(file);
  return language != nullptr && language->needs_a_build();
}

std::optional<Outline> Toolbox::outline(const std::string& file, const std::string& text) const {
  try {
    Language* language = language_of(file);
    return language == nullptr ? std::nullopt : language->outline(file, text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Toolbox::warm_up(const Workspace& tree, const TestSpecs& regressions) const {
  for (const auto& [name, positions] :
       group_by(regressions, [](const TestSpec* one) { return one->framework_name(); })) {
    try {
      frameworks_.at(name).driver->warm_up(tree, pick(regressions, positions));
    } catch (const Error&) {
      continue;
    }
  }
}

std::vector<BoundTest> Toolbox::bind(const Workspace& tree, const TestSpecs& regressions) const {
  std::vector<BoundTest> bound(regressions.size());
  DataFiles data_files(tree);
  for (const auto& [name, positions] :
       group_by(regressions, [](const TestSpec* one) { return one->framework_name(); })) {
    std::vector<BoundTest> results(positions.size());
    try {
      results = frameworks_.at(name).reader->bind(tree, pick(regressions, positions));
    } catch (const Error& error) {
      for (auto& result : results) result.problem = error;
    }
    std::map<std::string, std::optional<TargetConfig>> targets;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const TestSpec& regression = *regressions[positions[i]];
      BoundTest& one = bound[positions[i]] = std::move(results[i]);
      if (!one.binding) continue;
      one.binding->binder = binder_version;
      data_files.bind(regression, one);
      Binding::Hashes& parts = one.binding->parts;
      std::erase_if(parts, [](const auto& part) { return PartChange{part.first}.is_setting(); });
      if (!targets.contains(regression.target))
        targets[regression.target] = tree.target_of(regression.kind, regression.target);
      const auto& target = targets[regression.target];
      if (!target) continue;
      auto settings = kind(regression.kind).bound_settings(*target, regression);
      // Only for such a bug does the limit decide what counts as a failure.
      if (is_one_of(regression.signature.type, {"out-of-memory", "allocation-size-too-big"}))
        settings["memory_mb"] = std::to_string(target->memory_mb);
      for (const auto& [setting, text] : settings) parts["setting " + setting] = short_hash(text);
    }
  }
  return bound;
}

std::vector<TestRun> Toolbox::run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options) {
  std::vector<TestRun> runs = run_until_interrupted(tree, jobs, options);
  throw_if_interrupted();
  return runs;
}

std::vector<TestRun> Toolbox::run_until_interrupted(const Workspace& tree, const std::vector<TestJob>& jobs,
                                                    const RunOptions& options) const {
  return solo_runs_.run(tree, jobs, [&](const Workspace& where, const std::vector<TestJob>& some) {
    return run_once(where, some, options);
  });
}

std::vector<TestRun> Toolbox::run_once(const Workspace& tree, const std::vector<TestJob>& jobs,
                                       const RunOptions& options) const {
  std::vector<TestRun> runs(jobs.size());
  bool stop = false;
  for (const auto& [name, positions] :
       group_by(jobs, [](const TestJob& job) { return job.regression->framework_name(); })) {
    std::vector<RunFacts> facts(positions.size());
    try {
      if (!frameworks_.contains(name)) throw Error("pawl cannot run this kind of test", "leave it out");
      if (!stop) frameworks_.at(name).driver->run(tree, pick(jobs, positions), options, facts);
    } catch (const Error& error) {
      for (auto& one : facts) one = {.obstacle = Reason(error)};
    } catch (const Interrupted&) {
      stop = true;
    }
    for (std::size_t i = 0; i < positions.size(); ++i) {
      runs[positions[i]] = judge(*jobs[positions[i]].regression, std::move(facts[i]), tree.config.layout);
      runs[positions[i]].symptoms = read_symptoms(tree, *jobs[positions[i]].regression, runs[positions[i]]);
      stop = stop || (options.fail_fast && runs[positions[i]].failure);
    }
  }
  if (!interrupted()) require_space(tree, runs);
  // The place may be a large folder, for which the copy had only a link.
  const Positions refused = where(all_positions(jobs.size()), [&](std::size_t i) {
    return !tree.copies_all && !interrupted() && !runs[i].refused_write.empty();
  });
  if (refused.empty() || !has_links(tree)) return runs;
  Workspace whole = tree;
  whole.copies_all = true;
  std::vector<TestRun> again = run_once(whole, pick(jobs, refused), options);
  for (std::size_t i = 0; i < refused.size(); ++i) runs[refused[i]] = std::move(again[i]);
  return runs;
}

Json Toolbox::read_coverage_data(const fs::path& file) const { return python_->ask({{"op", "arcs"}, {"file", file}}); }

}  // namespace pawl
