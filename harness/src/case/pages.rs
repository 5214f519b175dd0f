//! Large pages for large buffers. Faulting in a gigabyte by the usual ones takes longer than filling it.

/// Asks for them in `bytes`, all of which are about to be written for the first time. Only Linux is asked.
pub(crate) fn prefer_large_pages(bytes: &mut [u8]) {
    const LARGE_PAGE: usize = 2 << 20;
    let aligned = bytes.get_mut(bytes.as_ptr().align_offset(LARGE_PAGE)..).unwrap_or_default();
    let pages = aligned.as_chunks_mut::<LARGE_PAGE>().0.as_flattened_mut();
    if !pages.is_empty() {
        // SAFETY: the memory is ours, and this advice leaves its contents alone. A refusal does no harm.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE)
        };
    }
}
