find_package(GTest REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE pawl_gaps pawl_audit GTest::gtest_main)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)

# pawl builds these itself, from pawl.json. Here they are compiled only to keep them in step with the code.
file(GLOB harnesses CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(harnesses OBJECT ${harnesses})
target_link_libraries(harnesses PRIVATE pawl_capture)
set_target_properties(harnesses PROPERTIES UNITY_BUILD_UNIQUE_ID HARNESS)
target_compile_definitions(harnesses PRIVATE LLVMFuzzerTestOneInput=HARNESS)
target_compile_options(harnesses PRIVATE -O0)

set(PAWL_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "An interpreter with the packages that ci/setup installs")
add_test(NAME adapter WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/adapter"
         COMMAND "${PAWL_TEST_PYTHON}" -B -m pytest -q -p no:cacheprovider)
add_test(NAME end_to_end WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/e2e"
         COMMAND "${PAWL_TEST_PYTHON}" -B -m pytest -q -n auto --dist loadgroup -p no:cacheprovider)
set_tests_properties(end_to_end PROPERTIES TIMEOUT 3600 ENVIRONMENT "PAWL=$<TARGET_FILE:pawl>;PAWL_BUILD=${PROJECT_BINARY_DIR}")
