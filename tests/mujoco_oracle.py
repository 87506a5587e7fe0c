"""A level's geometry in MuJoCo, which shares no code with ours."""

import mujoco
import numpy as np


def _geom(part):
    x, y, z = np.array(part.size) / 2
    if part.shape == "ball":
        return f'type="sphere" size="{x}"', ""
    if part.shape == "cylinder":  # Theirs lies along Z.
        return f'type="cylinder" size="{x} {y}" zaxis="0 1 0"', ""
    if part.shape == "wedge":
        corners = [(side, *edge) for side in (-x, x) for edge in ((-y, -z), (-y, z), (y, z))]
        vertices = " ".join(map(str, np.ravel(corners)))
        return f'type="mesh" mesh="{part.name}"', f'<mesh name="{part.name}" vertex="{vertices}"/>'
    return f'type="box" size="{x} {y} {z}"', ""


class Oracle:
    """Geom i is part i, at rest until `pose` is called. The last geom is the character."""

    def __init__(self, scene):
        self.scene = scene
        bodies, meshes = [], []
        for part in scene.parts:
            geom, mesh = _geom(part)
            position = " ".join(map(str, part.position))
            x, y, z = part.rotation
            place = f'pos="{position}" euler="{y} {x} {z}"'
            bodies.append(f'<body mocap="true" {place}><geom {geom}/></body>')
            meshes.append(mesh)
        half = " ".join(str(side / 2) for side in scene.character.size)
        self.model = mujoco.MjModel.from_xml_string(
            f"""<mujoco><compiler eulerseq="yxz"/>
            <option ccd_iterations="200" ccd_tolerance="1e-8"/>
            <asset>{"".join(meshes)}</asset><worldbody>{"".join(bodies)}
            <body mocap="true"><geom type="box" size="{half}" group="1"/></body>
            </worldbody></mujoco>"""
        )
        self.data = mujoco.MjData(self.model)
        self.present = np.ones(len(scene.parts), dtype=bool)
        mujoco.mj_kinematics(self.model, self.data)

    def pose(self, poses):
        self.present = poses.present
        self.data.mocap_pos[:-1] = poses.positions
        for quaternion, rotation in zip(self.data.mocap_quat, poses.rotations, strict=False):
            mujoco.mju_mat2Quat(quaternion, rotation.astype(float).ravel())
        for number, part in enumerate(self.scene.parts):
            self.model.geom_group[number] = not (self.present[number] and (part.solid or part.kill))
        mujoco.mj_kinematics(self.model, self.data)

    def distances(self, feet):
        """From the character to each solid part. It is negative inside one, and at most 2."""
        self.data.mocap_pos[-1] = np.add(feet, (0, self.scene.character.size[1] / 2, 0))
        mujoco.mj_kinematics(self.model, self.data)
        character = len(self.scene.parts)
        distances = np.full(character, 2.0)
        for number, part in enumerate(self.scene.parts):
            if part.solid and self.present[number]:
                distance = mujoco.mj_geomDistance(self.model, self.data, character, number, 2, None)
                distances[number] = distance
        return distances

    def ray(self, start, direction, reach):
        """The distance to the first part that a ray meets, and whether that part kills."""
        hit = np.zeros(1, dtype=np.int32)
        groups = np.array([1, 0, 0, 0, 0, 0], dtype=np.uint8)
        distance = mujoco.mj_ray(self.model, self.data, start, direction, groups, True, -1, hit)
        if distance < 0 or distance > reach:
            return reach, False
        return distance, self.scene.parts[hit[0]].kill
