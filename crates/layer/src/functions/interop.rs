//! Semaphores, and memory that OpenCL shares with another API.

stand_ins! {
    looked_up 7 |call, next|

    clCreateSemaphoreWithPropertiesKHR(context: Ptr, properties: Ptr) { makes a(ObjectKind::Semaphore, 0) }
    clRetainSemaphoreKHR(semaphore: Ptr) -> i32 { retains semaphore }
    clReleaseSemaphoreKHR(semaphore: Ptr) -> i32 { releases semaphore }
    clGetSemaphoreInfoKHR(semaphore: Ptr) { answers }
    clEnqueueWaitSemaphoresKHR(queue: Ptr, count: u32, semaphores: Ptr, payloads: Ptr) { enqueues Work::Other }
    clEnqueueSignalSemaphoresKHR(queue: Ptr, count: u32, semaphores: Ptr, payloads: Ptr) { enqueues Work::Other }

    clEnqueueAcquireExternalMemObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseExternalMemObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireVA_APIMediaSurfacesINTEL(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseVA_APIMediaSurfacesINTEL(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireGrallocObjectsIMG(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseGrallocObjectsIMG(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireD3D10ObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseD3D10ObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireD3D11ObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseD3D11ObjectsKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireDX9MediaSurfacesKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseDX9MediaSurfacesKHR(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueAcquireDX9ObjectsINTEL(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
    clEnqueueReleaseDX9ObjectsINTEL(queue: Ptr, count: u32, objects: Ptr) { enqueues Work::Other }
}
