//! The calls that CUDA and HIP have alike.
//!
//! Their bindings differ in the types of handles and addresses, so these are macros. Where one is used, the type must
//! have the vendor's `Api` in its field `api`, and the names that it mentions must be imported.

/// Implements [`Driver`](super::Driver).
macro_rules! impl_driver {
    ($gpu:ty) => {
        impl Driver for $gpu {
            fn allocate(&self, size: usize) -> Outcome<u64> {
                made(0_u64, |it| unsafe { self.api.allocate(it.cast(), size) })
            }

            unsafe fn free(&self, address: u64, _: usize) -> Outcome {
                unsafe { self.api.free(address as _) }
            }

            unsafe fn clear(&self, address: u64, size: usize, stream: Handle) -> Outcome {
                unsafe { self.api.fill(address as _, 0, size, pointer(stream)) }
            }

            unsafe fn copy_in(&self, to: u64, from: &[u8], stream: Handle) -> Outcome {
                unsafe {
                    self.api.copy_in(to as _, from.as_ptr() as _, from.len(), pointer(stream))
                }
            }

            unsafe fn copy_out(&self, to: &mut [u8], from: u64, stream: Handle) -> Outcome {
                unsafe {
                    self.api.copy_out(to.as_mut_ptr().cast(), from as _, to.len(), pointer(stream))
                }
            }

            unsafe fn copy_within(
                &self,
                to: u64,
                from: u64,
                size: usize,
                stream: Handle,
            ) -> Outcome {
                unsafe { self.api.copy_within(to as _, from as _, size, pointer(stream)) }
            }

            fn create_stream(&self) -> Outcome<Handle> {
                /// The default stream does not wait for one with this flag.
                const NON_BLOCKING: u32 = 1;
                made(ptr::null_mut(), |it| unsafe { self.api.create_stream(it, NON_BLOCKING) })
                    .map(|it| it.addr())
            }

            unsafe fn destroy_stream(&self, stream: Handle) -> Outcome {
                unsafe { self.api.destroy_stream(pointer(stream)) }
            }

            unsafe fn wait_for_stream(&self, stream: Handle) -> Outcome {
                unsafe { self.api.wait_for_stream(pointer(stream)) }
            }

            fn wait_for_all(&self) -> Outcome {
                unsafe { self.api.wait_for_all() }
            }

            fn create_event(&self) -> Outcome<Handle> {
                made(ptr::null_mut(), |it| unsafe { self.api.create_event(it, 0) })
                    .map(|it| it.addr())
            }

            unsafe fn destroy_event(&self, event: Handle) -> Outcome {
                unsafe { self.api.destroy_event(pointer(event)) }
            }

            unsafe fn record_event(&self, event: Handle, stream: Handle) -> Outcome {
                unsafe { self.api.record_event(pointer(event), pointer(stream)) }
            }

            unsafe fn hold_until(&self, stream: Handle, event: Handle) -> Outcome {
                unsafe { self.api.hold_until(pointer(stream), pointer(event), 0) }
            }

            unsafe fn wait_for_event(&self, event: Handle) -> Outcome {
                unsafe { self.api.wait_for_event(pointer(event)) }
            }

            unsafe fn time_between(&self, start: Handle, end: Handle) -> Outcome<Duration> {
                made(0.0, |it| unsafe { self.api.time_between(it, pointer(start), pointer(end)) })
                    .map(of_milliseconds)
            }
        }
    };
}
pub(super) use impl_driver;

/// Some of the methods of [`Gpu`](super::Gpu).
macro_rules! common_gpu_methods {
    () => {
        fn version(&self) -> Option<&str> {
            self.version.as_deref()
        }

        fn free_memory(&self) -> Outcome<u64> {
            made(0, |it| unsafe { self.api.memory(it, &mut 0) }).map(|it| it as u64)
        }

        unsafe fn is_capturing(&self, stream: Handle) -> Outcome<bool> {
            made(0_u32, |it| unsafe { self.api.capture_status(pointer(stream), it.cast()) })
                .map(|it| it != 0)
        }

        unsafe fn unload(&self, module: Handle) -> Outcome {
            // Neither driver promises to wait by itself.
            self.wait_for_all()?;
            unsafe { self.api.unload_module(pointer(module)) }
        }

        unsafe fn find_function(&self, module: Handle, name: &CStr) -> Outcome<Handle> {
            made(ptr::null_mut(), |it| unsafe {
                self.api.find_function(it, pointer(module), name.as_ptr())
            })
            .map(|it| it.addr())
        }

        unsafe fn registers(&self, function: Handle) -> Outcome<u32> {
            made(0, |it| unsafe { self.api.function_attribute(it, REGISTERS, pointer(function)) })
                .map(i32::unsigned_abs)
        }

        unsafe fn blocks_per_multiprocessor(
            &self,
            function: Handle,
            threads: u32,
            shared_bytes: u32,
        ) -> Outcome<u32> {
            let (function, threads, bytes) =
                (pointer(function), threads.cast_signed(), shared_bytes as usize);
            made(0, |it| unsafe {
                self.api.blocks_per_multiprocessor(it, function, threads, bytes)
            })
            .map(i32::unsigned_abs)
        }
    };
}
pub(super) use common_gpu_methods;
