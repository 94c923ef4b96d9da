
like_array! {
    ::glam::Vec2: [f32; 2], Self::from, Self::into;
    ::glam::Vec3: [f32; 3], Self::from, Self::into;
    ::glam::Vec4: [f32; 4], Self::from, Self::into;
    ::glam::DVec2: [f64; 2], Self::from, Self::into;
    ::glam::DVec3: [f64; 3], Self::from, Self::into;
    ::glam::DVec4: [f64; 4], Self::from, Self::into;
    ::glam::IVec2: [i32; 2], Self::from, Self::into;
    ::glam::IVec3: [i32; 3], Self::from, Self::into;
    ::glam::IVec4: [i32; 4], Self::from, Self::into;
    ::glam::UVec2: [u32; 2], Self::from, Self::into;
    ::glam::UVec3: [u32; 3], Self::from, Self::into;
    ::glam::UVec4: [u32; 4], Self::from, Self::into;
    ::glam::Mat3A: [[f32; 4]; 3], matrix_of_columns, columns_of_matrix;
    ::glam::Mat4: [[f32; 4]; 4], |it| Self::from_cols_array_2d(&it), |it: Self| it.to_cols_array_2d();
}

fn matrix_of_columns(columns: [[f32; 4]; 3]) -> ::glam::Mat3A {
    ::glam::Mat3A::from_cols_array_2d(&columns.map(|[x, y, z, _]| [x, y, z]))
}

fn columns_of_matrix(matrix: ::glam::Mat3A) -> [[f32; 4]; 3] {
    matrix.to_cols_array_2d().map(|[x, y, z]| [x, y, z, 0.0])
}
