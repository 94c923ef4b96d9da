//! The C interface of Slang's library. This is the only unsafe code that compiles Slang.
//!
//! Every handle borrows the request that owns what it points to. A handle may be null, which each of
//! Slang's reflection functions accepts. All of this runs in a [worker](crate::host::worker).
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;

/// The system calls this before `main`, so a worker runs none of the program that it is a copy of.
#[used]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(
    all(unix, not(target_vendor = "apple")),
    unsafe(link_section = ".init_array")
)]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn start() {
        crate::host::worker::serve_if_worker(super::answer::load);
    }
    start
};

/// The first release that has all the methods below.
const OLDEST: [u32; 3] = [2026, 4, 1];

type Pointer = *mut c_void;

/// Calls the exported function `$name`, whose signature in `slang.h` must be the one given.
macro_rules! call {
    ($library:expr, $name:literal($($value:expr => $ty:ty),*) -> $result:ty) => {
        // SAFETY: the signature is the header's, and each pointer is null or is owned by a live request.
        unsafe {
            let function = $library.get::<unsafe extern "C" fn($($ty),*) -> $result>(concat!($name, "\0").as_bytes());
            function.expect($name)($($value),*)
        }
    };
}

/// Calls the method at position `$slot` of a COM object, which must not be null.
macro_rules! method {
    ($object:expr, $slot:literal($($value:expr => $ty:ty),*) -> $result:ty) => {{
        let object: Pointer = $object;
        assert!(!object.is_null());
        // SAFETY: a COM object starts with its table of methods, to which later releases only append.
        unsafe {
            let table = *object.cast::<*const unsafe extern "system" fn(Pointer, $($ty),*) -> $result>();
            (*table.add($slot))(object, $($value),*)
        }
    }};
}

fn text(start: *const c_char) -> String {
    // SAFETY: Slang's strings end with a zero, and live as long as their request.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) });
    text.map_or(String::new(), |it| it.to_string_lossy().into())
}

fn release(object: Pointer) {
    method!(object, 2() -> u32);
}

/// Copies and releases an `ISlangBlob`.
fn take_blob(blob: Pointer) -> Vec<u8> {
    if blob.is_null() {
        return Vec::new();
    }
    let (start, length) = (method!(blob, 3() -> *const u8), method!(blob, 4() -> usize));
    // SAFETY: the blob owns that many bytes until it is released.
    let bytes = (length > 0).then(|| unsafe { std::slice::from_raw_parts(start, length) }.to_vec());
    release(blob);
    bytes.unwrap_or_default()
}

/// The library with its global session, which lives as long as the worker.
pub struct Session {
    library: Library,
    global: Pointer,
}

impl Session {
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: the library belongs to the compiler that the user has installed.
        let library = unsafe { Library::new(path) }.map_err(|it| it.to_string())?;
        let tag = text(call!(library, "spGetBuildTagString"() -> *const c_char));
        let numbers = tag
            .trim_start_matches('v')
            .split(['.', '-'])
            .map_while(|it| it.parse().ok());
        if Vec::<u32>::from_iter(numbers)[..] < OLDEST[..] {
            let oldest = OLDEST.map(|it| it.to_string()).join(".");
            return Err(format!(
                "it is of the release {tag}, and {oldest} or later is needed"
            ));
        }
        // A `SlangGlobalSessionDesc` with slangc's choices: its size, the default versions, and GLSL on.
        let (mut settings, mut global) = ([0_u32; 20], null_mut());
        settings[..4].copy_from_slice(&[80, 0, 2025, 1]);
        call!(library, "slang_createGlobalSession2"(settings.as_ptr() => *const u32, &raw mut global => *mut Pointer) -> i32);
        match global.is_null() {
            true => Err("it cannot create a session".into()),
            false => Ok(Self { library, global }),
        }
    }

    /// Does what slangc does with `arguments`. Also returns whether that succeeded.
    pub fn compile(&self, arguments: &[String]) -> (Request<'_>, bool) {
        let library = &self.library;
        let owned = Vec::from_iter(
            arguments
                .iter()
                .map(|it| CString::new(&**it).unwrap_or_default()),
        );
        let (list, count) = (
            Vec::from_iter(owned.iter().map(|it| it.as_ptr())),
            owned.len() as i32,
        );
        let pointer = call!(library, "spCreateCompileRequest"(self.global => Pointer) -> Pointer);
        let succeeded = call!(library, "spProcessCommandLineArguments"(pointer => Pointer, list.as_ptr() => *const *const c_char, count => i32) -> i32)
            >= 0
            && call!(library, "spCompile"(pointer => Pointer) -> i32) >= 0;
        (Request(Handle { library, pointer }), succeeded)
    }
}

#[derive(Clone, Copy)]
struct Handle<'a> {
    library: &'a Library,
    pointer: Pointer,
}

/// One compilation. Only one that has succeeded may be asked for more than its log.
pub struct Request<'a>(Handle<'a>);

impl Drop for Request<'_> {
    fn drop(&mut self) {
        call!(self.0.library, "spDestroyCompileRequest"(self.0.pointer => Pointer) -> ());
    }
}

impl Request<'_> {
    pub fn log(&self) -> String {
        text(
            call!(self.0.library, "spGetDiagnosticOutput"(self.0.pointer => Pointer) -> *const c_char),
        )
    }

    pub fn code(&self) -> Vec<u8> {
        let mut blob = null_mut();
        call!(self.0.library, "spGetTargetCodeBlob"(self.0.pointer => Pointer, 0 => i32, &raw mut blob => *mut Pointer) -> i32);
        take_blob(blob)
    }

    pub fn files(&self) -> Vec<String> {
        let Handle { library, pointer } = self.0;
        let count = call!(library, "spGetDependencyFileCount"(pointer => Pointer) -> i32);
        let path = |at| {
            text(
                call!(library, "spGetDependencyFilePath"(pointer => Pointer, at => i32) -> *const c_char),
            )
        };
        (0..count).map(path).collect()
    }

    pub fn program(&self) -> Program<'_> {
        Program::wrap(
            call!(self.0.library, "spGetReflection"(self.0.pointer => Pointer) -> Pointer),
            self.0,
        )
    }

    /// The `ISession`, which the request keeps alive.
    fn session(&self) -> Pointer {
        let mut session = null_mut();
        call!(self.0.library, "spCompileRequest_getSession"(self.0.pointer => Pointer, &raw mut session => *mut Pointer) -> i32);
        release(session);
        session
    }

    /// The compiled module, and then those that it imports.
    pub fn modules(&self) -> Vec<Decl<'_>> {
        let (session, mut own) = (self.session(), null_mut());
        call!(self.0.library, "spCompileRequest_getModule"(self.0.pointer => Pointer, 0 => isize, &raw mut own => *mut Pointer) -> i32);
        release(own);
        // These are `getLoadedModuleCount`, `getLoadedModule` and `getModuleReflection`.
        let imported = (0..method!(session, 17() -> isize))
            .map(|at| method!(session, 18(at => isize) -> Pointer));
        let all = [own].into_iter().chain(imported.filter(|&it| it != own));
        all.map(|module| Decl::wrap(method!(module, 28() -> Pointer), self.0))
            .collect()
    }

    /// The file and the line of a declaration, by `getDeclSourceLocation`.
    pub fn locate(&self, declaration: Decl) -> Option<(String, u32)> {
        #[repr(C)]
        struct Place(*const c_char, isize, isize);
        let mut place = Place(std::ptr::null(), 0, 0);
        method!(self.session(), 23(declaration.0.pointer => Pointer, &raw mut place => *mut Place) -> i32);
        (!place.0.is_null()).then(|| (text(place.0), place.1 as u32))
    }
}

/// A value that a reflection function returns, given the handle that it was asked of.
trait Returned<'a> {
    type Raw;
    fn wrap(raw: Self::Raw, from: Handle<'a>) -> Self;
}

macro_rules! returned {
    ($($ty:ty: $raw:ty => $convert:expr;)*) => {$(
        impl Returned<'_> for $ty {
            type Raw = $raw;
            fn wrap(raw: $raw, _: Handle) -> Self {
                $convert(raw)
            }
        }
    )*};
}

returned! {
    u32: u32 => std::convert::identity;
    usize: usize => std::convert::identity;
    String: *const c_char => text;
    bool: Pointer => |it: Pointer| !it.is_null();
}

/// Declares each kind of handle, with a method for each of its functions.
macro_rules! handles {
    ($($name:ident { $($method:ident($($argument:ident: $ty:ty),*) -> $result:ty = $symbol:literal;)* })*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<'a>(Handle<'a>);

        impl<'a> Returned<'a> for $name<'a> {
            type Raw = Pointer;
            fn wrap(pointer: Pointer, from: Handle<'a>) -> Self {
                Self(Handle { pointer, ..from })
            }
        }

        impl<'a> $name<'a> {$(
            pub fn $method(self, $($argument: $ty),*) -> $result {
                let raw = call!(self.0.library, $symbol(self.0.pointer => Pointer $(, $argument => $ty)*) -> <$result as Returned<'a>>::Raw);
                <$result>::wrap(raw, self.0)
            }
        )*}
    )*};
}

handles! {
    Decl {
        kind() -> u32 = "spReflectionDecl_getKind";
        name() -> String = "spReflectionDecl_getName";
        child_count() -> u32 = "spReflectionDecl_getChildrenCount";
        child(at: u32) -> Decl<'a> = "spReflectionDecl_getChild";
        has_modifier(modifier: u32) -> bool = "spReflectionDecl_findModifier";
        as_function() -> Function<'a> = "spReflectionDecl_castToFunction";
        as_variable() -> Variable<'a> = "spReflectionDecl_castToVariable";
        as_type() -> Type<'a> = "spReflection_getTypeFromDecl";
    }
    Function {
        result() -> Type<'a> = "spReflectionFunction_GetResultType";
    }
    Variable {
        name() -> String = "spReflectionVariable_GetName";
        ty() -> Type<'a> = "spReflectionVariable_GetType";
    }
    Type {
        kind() -> u32 = "spReflectionType_GetKind";
        element() -> Type<'a> = "spReflectionType_GetElementType";
    }
    Program {
        entry_point_count() -> usize = "spReflection_getEntryPointCount";
        entry_point(at: usize) -> EntryPoint<'a> = "spReflection_getEntryPointByIndex";
        parameter_count() -> u32 = "spReflection_GetParameterCount";
        parameter(at: u32) -> VariableLayout<'a> = "spReflection_GetParameterByIndex";
    }
    EntryPoint {
        name() -> String = "spReflectionEntryPoint_getName";
        parameter_count() -> u32 = "spReflectionEntryPoint_getParameterCount";
        parameter(at: u32) -> VariableLayout<'a> = "spReflectionEntryPoint_getParameterByIndex";
        result() -> VariableLayout<'a> = "spReflectionEntryPoint_getResultVarLayout";
    }
    VariableLayout {
        variable() -> Variable<'a> = "spReflectionVariableLayout_GetVariable";
        ty() -> TypeLayout<'a> = "spReflectionVariableLayout_GetTypeLayout";
        semantic() -> String = "spReflectionVariableLayout_GetSemanticName";
        semantic_index() -> usize = "spReflectionVariableLayout_GetSemanticIndex";
    }
    TypeLayout {
        field_count() -> u32 = "spReflectionTypeLayout_GetFieldCount";
        field(at: u32) -> VariableLayout<'a> = "spReflectionTypeLayout_GetFieldByIndex";
        has_element() -> bool = "spReflectionTypeLayout_GetElementTypeLayout";
        element() -> TypeLayout<'a> = "spReflectionTypeLayout_GetElementTypeLayout";
        size(category: u32) -> usize = "spReflectionTypeLayout_GetSize";
        alignment(category: u32) -> u32 = "spReflectionTypeLayout_getAlignment";
    }
}

impl Type<'_> {
    /// The type as Slang's source would spell it.
    pub fn spelling(self) -> String {
        let mut blob = null_mut();
        call!(self.0.library, "spReflectionType_GetFullName"(self.0.pointer => Pointer, &raw mut blob => *mut Pointer) -> i32);
        String::from_utf8_lossy(&take_blob(blob)).into()
    }
}
