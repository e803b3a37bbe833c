#pragma once

#include <functional>
#include <memory>

#include "frameworks/test_reader.hpp"

namespace pawl {

class CppBinder;

/// Binds each test, given the harness of its target. What keeps one from being bound is its problem alone.
std::vector<BoundTest> bind_each(
    const Workspace& tree, const TestSpecs& regressions,
    const std::function<BoundTest(CppBinder&, const TestSpec&, const Strings& harness)>& bind);

std::unique_ptr<TestReader> make_gtest_reader();
/// Catch2 and doctest.
std::unique_ptr<TestReader> make_titled_reader();
/// Generated tests that have their own main().
std::unique_ptr<TestReader> make_plain_test_reader();
/// Inputs in a folder that the project replays, which need no code of their own.
std::unique_ptr<TestReader> make_bare_input_reader();
/// Whole programs that CTest or Meson runs.
std::unique_ptr<TestReader> make_program_reader();

}  // namespace pawl
