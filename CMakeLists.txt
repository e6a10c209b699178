cmake_minimum_required(VERSION 3.16)
file(STRINGS include/slicefuse.h version_line REGEX "#define SLF_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(slicefuse VERSION ${version} LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(SLICEFUSE_WERROR "Treat warnings as errors" OFF)
option(SLICEFUSE_FUZZ "Build for libFuzzer, under AddressSanitizer and UBSan; needs clang" OFF)
option(SLICEFUSE_OCTAVE_ONLY "Build only the library and the Octave binding, as the Octave package does" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Folded constants must round as the kernels do, so the library itself is built without contraction.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off $<$<BOOL:${SLICEFUSE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(SLICEFUSE_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "SLICEFUSE_FUZZ needs clang: configure a new folder with -DCMAKE_C_COMPILER=clang")
  endif()
  string(APPEND CMAKE_C_FLAGS " -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all")
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
include(cmake/embed.cmake)
embed_folder(prelude *.m prelude_files library_sources)
embed_folder(templates * template_files library_sources)
add_library(slicefuse_objects OBJECT ${library_sources})
set_target_properties(slicefuse_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(slicefuse_objects PUBLIC include PRIVATE src)
target_link_libraries(slicefuse_objects PRIVATE OpenMP::OpenMP_C Threads::Threads)

# Both libraries show only the slf_ names. The archive gets there by being one object whose other names are made local.
set(merged_object ${PROJECT_BINARY_DIR}/slicefuse.o)
add_custom_command(
  OUTPUT ${merged_object}
  COMMAND ${CMAKE_LINKER} -r -o ${merged_object} $<TARGET_OBJECTS:slicefuse_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged_object}
  DEPENDS slicefuse_objects $<TARGET_OBJECTS:slicefuse_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(slicefuse_static STATIC ${merged_object})
add_library(slicefuse_shared SHARED $<TARGET_OBJECTS:slicefuse_objects>)
set_target_properties(slicefuse_static slicefuse_shared PROPERTIES OUTPUT_NAME slicefuse LINKER_LANGUAGE C)
set_target_properties(slicefuse_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_options(slicefuse_shared PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

# For the unit tests, which call the stages directly.
add_library(slicefuse_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:slicefuse_objects>)

foreach(library slicefuse_static slicefuse_shared slicefuse_internal)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # The installed package names OpenMP's libraries, so that a project in C++ or CUDA alone can use it.
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:OpenMP::OpenMP_C> "$<INSTALL_INTERFACE:${OpenMP_C_LIB_NAMES}>"
                                           ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS} m)
endforeach()

if(NOT SKBUILD)
  add_subdirectory(bindings/octave)
endif()
if(SLICEFUSE_OCTAVE_ONLY)
  return()
endif()
add_subdirectory(cli)
add_subdirectory(bindings/python)

if(NOT SKBUILD) # a wheel takes only the package and the command
  include(cmake/install.cmake)
  enable_testing()
  add_subdirectory(examples/c)
  add_subdirectory(tests)
endif()
