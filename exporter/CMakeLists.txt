foreach(folder encode report page http cli embedded)
  add_subdirectory(${folder})
endforeach()
