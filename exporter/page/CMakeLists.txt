# The page's files and dygraphs become string constants, so that gcmeter needs no file at run time.
find_path(DYGRAPHS_DIR dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs REQUIRED)
find_file(DYGRAPHS_LICENCE copyright PATH_SUFFIXES share/doc/libjs-dygraphs REQUIRED)

function(read_joined variable)
  set(joined "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(APPEND joined "${text}\n")
  endforeach()
  string(REGEX REPLACE "sourceMappingURL=[a-z.]+" "" joined "${joined}")  # The maps are not served.
  set(${variable} "${joined}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

set(scripts format dom process list charts timeline detail main)
list(TRANSFORM scripts REPLACE ".+" "assets/\\0.js")
read_joined(script ${DYGRAPHS_DIR}/dygraph.min.js ${scripts})
read_joined(style ${DYGRAPHS_DIR}/dygraph.min.css assets/page.css)
read_joined(body assets/body.html)
read_joined(licence ${DYGRAPHS_LICENCE})
string(SHA256 script_sha256 "${script}")
string(SHA256 style_sha256 "${style}")
configure_file(assets.inc.in assets.inc @ONLY)

gcmeter_folder_library(gcmeter_page gcmeter_collectors)
target_include_directories(gcmeter_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
