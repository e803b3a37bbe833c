# Given to the user's project as CMAKE_PROJECT_INCLUDE. It waits until the project has defined all its targets.
if(NOT PAWL_BUILD)
  set(PAWL_BUILD "${CMAKE_CURRENT_LIST_DIR}")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL include "${PAWL_BUILD}/programs.cmake")
endif()
